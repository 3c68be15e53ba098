// Puts a run's steps in reading order: each after the step that it belongs to, and siblings by their start.

// Runs have even depths. Their activities, tasks and flows have odd ones.
const isRun = (step) => step.depth % 2 === 0;

function inTreeOrder(unsorted) {
  const steps = [...unsorted].sort((one, other) => one.started_at - other.started_at || other.ended_at - one.ended_at);
  const children = groupBy(steps, (step) => parentOf(step, steps));
  const below = (parent) => (children.get(parent) ?? []).flatMap((step) => [step, ...below(step)]);
  return below(undefined);
}

/** A run goes under the step that the logs name, or the only one that spans it, or else its parent run. */
function parentOf(step, steps) {
  const owner = isRun(step) ? step.parent_key : step.run_key;
  const above = steps.filter((other) => other.run_key === owner && other.depth < step.depth);
  if (!isRun(step)) return above.find(isRun);
  const named = above.find((other) => other.importance === step.caller_importance);
  const around = above.filter(
    (other) => !isRun(other) && other.started_at <= step.started_at && step.ended_at <= (other.ended_at ?? Infinity),
  );
  return named ?? (around.length === 1 ? around[0] : above.find(isRun));
}
