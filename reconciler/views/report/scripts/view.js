// What the reader has chosen to see. It lives in the address's fragment, so that a link or Back brings it back.

const view = {
  values: new URLSearchParams(location.hash.slice(1)),
  get: (key) => view.values.get(key) ?? "",
  all: (key) => view.values.getAll(key),

  /** A value is text or a list of texts, and an empty one is dropped. Only opening a job is a step for Back to undo. */
  set(changes) {
    const opensJob = Boolean(changes.job) && !view.get("job");
    for (const [key, value] of Object.entries(changes)) {
      view.values.delete(key);
      for (const each of [value].flat().filter(Boolean)) view.values.append(key, each);
    }
    render();
    try {
      if (opensJob) history.pushState("opened", "", `#${view.values}`);
      else history.replaceState(view.get("job") ? history.state : null, "", `#${view.values}`);
    } catch {
      // A browser may refuse in a sandboxed frame, or when asked too often. Only the link is then out of date.
    }
  },

  toggle: (key, value) => view.set({ [key]: view.get(key) === value ? "" : value }),

  /** Takes back the step that opened the job. A link to a job made none, and Back would leave the page. */
  closeJob() {
    if (history.state !== "opened") return view.set({ job: "" });
    view.values.delete("job");
    render();
    history.back();
  },
};

addEventListener("popstate", () => {
  view.values = new URLSearchParams(location.hash.slice(1));
  render();
});
