// Numbers, times and states, in words and colours.

// Characters that hide or reorder text are spelled out, as in the terminal.
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const legible = (text) => text.replace(UNSEEN, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

const whole = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const two = (number) => String(number).padStart(2, "0");
const collator = new Intl.Collator("en", { numeric: true });

/** The first few, and how many more there are. */
function some(items, most) {
  const rest = items.length > most ? ` and ${whole(items.length - most)} more` : "";
  return items.slice(0, most).join(", ") + rest;
}

function hours(value) {
  if (value && value < 0.01) return "<0.01";
  return value >= 100 || !value ? whole(Math.round(value)) : value.toFixed(value < 1 ? 2 : 1);
}

/** Only none is 0%, and only all is 100%. */
function percentage(fraction) {
  if (fraction > 0 && fraction < 0.005) return "<1%";
  return fraction >= 0.995 && fraction < 1 ? ">99%" : `${Math.round(100 * fraction)}%`;
}

function duration(seconds) {
  const [m, h] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (h >= 48) return `${Math.floor(h / 24)}d ${h % 24}h`;
  return h ? `${h}h ${two(m % 60)}m` : m ? `${m}m ${two(seconds % 60)}s` : `${seconds}s`;
}

function clock(options) {
  const format = new Intl.DateTimeFormat("en-GB", options);
  return (time) => format.format(time * 1000);
}
const moment = clock({ dateStyle: "medium", timeStyle: "short" });

const shortCommit = ({ commit, clean }) => (commit ? commit.slice(0, 8) + (clean ? "" : "-dirty") : "");

const STATES_BY_TONE = {
  good: ["succeeded"],
  active: ["running"],
  warn: ["preempted", "requeued", "retrying", "transient", "displaced"],
  bad: ["failed", "timeout", "oom", "node_fail", "stalled", "bad_node", "rejected", "blocked"],
  idle: ["new", "waiting", "queued"],
};
const TONES = new Map(Object.entries(STATES_BY_TONE).flatMap(([kind, states]) => states.map((state) => [state, kind])));
const tone = (state) => TONES.get(state) ?? "gone";

const WORDS = { timeout: "timed out", oom: "out of memory", node_fail: "node failed", bad_node: "bad node" };
const words = (state) => WORDS[state] ?? state;

const startInWords = (run) => `${moment(run.started)} on ${run.nodes ?? "unknown nodes"}`;

function runInWords(run) {
  if (run.seconds === null) return `${words(run.state)} after an unknown time`;
  return `${words(run.state)} ${run.state === "running" ? "for" : "after"} ${duration(run.seconds)}`;
}

function lossInWords(run, job) {
  if (!run.lost_seconds) return "";
  if (run.lost_seconds < run.seconds) return `${duration(run.lost_seconds)} lost after its last save`;
  return job.checkpoint && !run.saved ? "all lost: no save was seen" : "all lost";
}
