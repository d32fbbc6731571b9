// Which jobs need which.

const declared = Map.groupBy(
  jobs.filter((job) => job.state !== "removed"),
  declaredName,
);

/** Many jobs may share one need of many jobs, so a need stands between them, and no job is linked to another. */
const needs = data.needs.map((names) => ({
  upstream: names.flatMap((name) => declared.get(name) ?? []),
  downstream: [],
}));
for (const job of jobs) Object.assign(job, { upstream: job.needs.map((place) => needs[place]), downstream: [] });
for (const job of jobs) for (const need of job.upstream) need.downstream.push(job);
for (const need of needs) for (const job of need.upstream) job.downstream.push(need);

/** `way` is "upstream" for the jobs that it needs, or "downstream" for those that need it. */
const neighbours = (job, way) => [...new Set(job[way].flatMap((need) => need[way]))];

/** These jobs, and every job and need that can be reached from them in one direction. */
function reached(start, way) {
  const found = new Set(start);
  for (const each of found) for (const next of each[way]) found.add(next);
  return found;
}

/** Of a manifest or one job: gives whether a job is it, is needed by it or needs it, at any remove. */
function pipelineOf(name) {
  const start = jobs.filter((job) => job.manifest === name || job.title === name);
  const [before, after] = [reached(start, "upstream"), reached(start, "downstream")];
  return (job) => before.has(job) || after.has(job);
}
