// One job's attempts and restarts, newest first, in a drawer.

const runTime = (run) => (run.seconds === null ? "an unknown time" : duration(run.seconds));
const lossOf = (run) =>
  run.lost_seconds < run.seconds ? ` (${duration(run.lost_seconds)} lost after its last save)` : " (lost)";

function attemptDetails(attempt) {
  const facts = {
    Submitted: `${moment(attempt.submitted)}: ${legible(attempt.why)}`,
    Commit: attempt.commit && [el("code", {}, attempt.commit), !attempt.clean && " with uncommitted changes"],
    "Slurm id": attempt.slurm_id && el("code", {}, attempt.slurm_id),
    "Asked for": [plural(attempt.cpus, "CPU"), attempt.gpus > 0 && `, ${plural(attempt.gpus, "GPU")}`],
    Detail: legible(attempt.detail),
  };
  const runs = attempt.runs.map((run, restart) =>
    el(
      "li",
      {},
      el("i", { class: `dot ${tone(run.state)}` }),
      el("b", {}, restart ? `Restart ${restart}` : "Start"),
      ` ${moment(run.started)} on ${run.nodes ?? "unknown nodes"}: `,
      `${words(run.state)} ${run.state === "running" ? "for" : "after"} ${runTime(run)}`,
      run.lost && el("span", { class: "loss" }, lossOf(run)),
    ),
  );
  const terms = Object.entries(facts).map(([term, fact]) => fact && [el("dt", {}, term), el("dd", {}, fact)]);
  const heading = el("h3", {}, `Attempt ${attempt.attempt} `, badge(attempt.state));
  return el("section", { class: "attempt" }, heading, el("dl", {}, terms), el("ol", {}, runs));
}

const closeDetails = () => view.set({ job: "" });

function drawDetails() {
  const dialog = byId("details");
  const job = jobs.find((each) => each.title === view.get("job"));
  if (!job) return dialog.close();
  const close = el("button", { type: "button", onclick: closeDetails }, "Close");
  dialog.replaceChildren(
    el(
      "div",
      {},
      el("div", { class: "heading" }, el("h2", { id: "details-title" }, job.title), close),
      el("p", {}, badge(job.state), " ", job.outdated && "outdated; ", job.reason),
      job.description && el("p", { class: "description" }, job.description),
      el(
        "p",
        {},
        job.tags.map((tag) => el("code", { class: "tag" }, tag)),
      ),
      job.attempts.length
        ? job.attempts.map(attemptDetails).reverse()
        : el("p", { class: "quiet" }, "It has had no attempt."),
    ),
  );
  if (!dialog.open) dialog.showModal();
}

byId("details").addEventListener("cancel", closeDetails);
byId("details").addEventListener("click", ({ target, currentTarget }) => target === currentTarget && closeDetails());
