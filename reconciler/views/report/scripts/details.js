// One job in a drawer: its totals, its place in a pipeline, and its attempts, newest first.

const MOST_LINKS = 8;

/** Terms that have no fact are left out. */
function factList(facts) {
  return el(
    "dl",
    {},
    Object.entries(facts).map(([term, fact]) => fact && [el("dt", {}, term), el("dd", {}, fact)]),
  );
}

function runDetails(run, restart, job) {
  const isSavedWhole = run.saved && run.seconds && !run.lost_seconds && run.state !== "running";
  return el(
    "li",
    {},
    dot(run.state),
    el("b", {}, restart ? `Restart ${restart}` : "Start"),
    ` ${startInWords(run)}: ${runInWords(run)}`,
    run.lost_seconds > 0 && loss(` (${lossInWords(run, job)})`),
    isSavedWhole && " (saved; nothing lost)",
  );
}

function attemptDetails(attempt, job) {
  const facts = factList({
    Submitted: `${moment(attempt.submitted)}: ${legible(attempt.why)}`,
    Commit: attempt.commit && [el("code", {}, attempt.commit), !attempt.clean && " with uncommitted changes"],
    "Slurm id": attempt.slurm_id && [el("code", {}, attempt.slurm_id), attempt.packed && ", a pack that it shares"],
    "Asked for": [plural(attempt.cpus, "CPU"), attempt.gpus > 0 && `, ${plural(attempt.gpus, "GPU")}`],
    Detail: legible(attempt.detail),
  });
  return el(
    "section",
    { class: "attempt" },
    el("h3", {}, `Attempt ${attempt.attempt} `, badge(attempt.state)),
    facts,
    el(
      "ol",
      {},
      attempt.runs.map((run, restart) => runDetails(run, restart, job)),
    ),
  );
}

/** Those that need attention come first, since they are why it waits. */
function links(others) {
  const first = others.sort((a, b) => needsAttention(b.state) - needsAttention(a.state)).slice(0, MOST_LINKS);
  const link = (job) => button(() => view.set({ job: job.title }), { class: "link" }, dot(job.state), job.title);
  const rest = others.length - first.length;
  return first.length > 0 && [first.map(link), rest > 0 && `and ${whole(rest)} more`];
}

function jobFacts(job) {
  const { seconds, useful, used, lost } = job.totals;
  const spent = (unit) => used[unit] > 0 && [hours(used[unit]), lost[unit] > 0 && loss(` (${hours(lost[unit])} lost)`)];
  return factList({
    Cluster: severalClusters && legible(job.cluster),
    Labels: job.tags.length > 0 && job.tags.map((tag) => el("code", { class: "tag" }, tag)),
    Time: seconds > 0 && [duration(seconds), useful !== null && `, ${percentage(useful)} useful`],
    "GPU-hours": spent("gpus"),
    "CPU-hours": spent("cpus"),
    Needs: links(neighbours(job, "upstream")),
    "Needed by": links(neighbours(job, "downstream")),
  });
}

function jobDetails(job) {
  const showPipeline = () => view.set({ ...NO_FILTERS, job: "", pipeline: job.title });
  const isInPipeline = job.upstream.length + job.downstream.length > 0;
  const attempts = job.attempts.map((attempt) => attemptDetails(attempt, job)).reverse();
  return el(
    "div",
    {},
    el(
      "div",
      { class: "heading" },
      el("h2", { id: "details-title" }, job.title),
      button(view.closeJob, { id: "close" }, "Close"),
    ),
    el("p", {}, badge(job.state), " ", whyInWords(job)),
    job.description && el("p", { class: "description" }, job.description),
    jobFacts(job),
    isInPipeline && el("p", {}, button(showPipeline, { id: "show-pipeline" }, "Show its pipeline")),
    attempts.length ? attempts : el("p", { class: "quiet" }, "It has had no attempt."),
  );
}

function drawDetails() {
  const dialog = byId("details");
  const job = jobs.find((each) => each.title === view.get("job"));
  if (!job) return dialog.close();
  dialog.replaceChildren(jobDetails(job));
  dialog.scrollTop = 0;
  if (dialog.open) byId("close").focus();
  else dialog.showModal();
}

byId("details").addEventListener("cancel", view.closeJob);
byId("details").addEventListener("click", ({ target, currentTarget }) => target === currentTarget && view.closeJob());
