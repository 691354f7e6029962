import { element, quiet, startOf } from "./dom.js";

// More hosts than this start folded, unless they failed.
const mostUnfolded = 10;

const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2) ?? "");

const isMapping = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

// statesOf returns a state run's states in order, or null for any other return.
function statesOf(returned) {
  if (returned?.outputter === "highstate" && isMapping(returned.data)) return statesOf(Object.values(returned.data)[0]);
  const entries = isMapping(returned) ? Object.entries(returned) : [];
  if (!entries.length || !entries.every(([key, state]) => key.includes("_|-") && isMapping(state))) return null;
  const order = (state) => (typeof state.__run_num__ === "number" ? state.__run_num__ : 0);
  return entries.sort(([, a], [, b]) => order(a) - order(b));
}

function outcomeOf(state) {
  if (state.result === false) return ["bad", "failed"];
  if (state.result === null) return ["changed", "would change"];
  return Object.keys(state.changes ?? {}).length ? ["changed", "changed"] : ["good", "unchanged"];
}

function diff(text) {
  const colors = { "+": "added", "-": "removed", "@": "quiet" };
  return element("pre", "", ...text.split(/(?<=\n)/, 5000).map((line) => element("span", colors[line[0]] ?? "", line)), text.split("\n").slice(5000).join("\n"));
}

// fold draws its content when it is first opened, since a job may have thousands of hosts.
function fold(key, summary, open, folds, content) {
  const node = element("details", "", element("summary", "", ...summary));
  const fill = () => node.open && node.children.length === 1 && node.append(...content());
  node.open = folds.get(key) ?? open;
  node.addEventListener("toggle", fill);
  node.firstChild.addEventListener("click", () => folds.set(key, !node.open));
  fill();
  return node;
}

function stateView(host, [key, state], folds) {
  const [color, outcome] = outcomeOf(state);
  const parts = key.split("_|-");
  const summary = [element("span", color, outcome), " ", parts[1], " ", quiet(`${parts[0]}.${parts.at(-1)}`)];
  return fold(`${host} ${key}`, summary, color !== "good", folds, () => {
    const { diff: patch, ...rest } = isMapping(state.changes) ? state.changes : {};
    const content = [element("p", "", textOf(state.comment))];
    if (patch !== undefined) content.push(diff(textOf(patch)));
    if (Object.keys(rest).length) content.push(element("pre", "", textOf(rest)));
    return content;
  });
}

function hostView(host, result, few, folds) {
  const name = element("strong", "", host);
  if (!result) return element("p", "", name, " ", quiet("running"));
  const states = statesOf(result.return);
  const counts = Object.entries(Object.groupBy(states ?? [], ([, state]) => outcomeOf(state)[1]));
  const summary = [
    name, " ", result.success ? element("span", "good", "succeeded") : element("span", "bad", "failed"), " ",
    quiet(counts.map(([outcome, some]) => `${some.length} ${outcome}`).join(", ")),
  ];
  return fold(host, summary, few || !result.success, folds, () =>
    states?.map((state) => stateView(host, state, folds)) ?? [element("pre", "", textOf(result.return))]);
}

// jobView draws a job. folds remembers, from one drawing to the next, what the reader has opened and closed.
export function jobView(job, folds) {
  const hosts = [...new Set([...job.Minions, ...Object.keys(job.Result)])];
  const words = (job.Arguments ?? []).flatMap((item) =>
    item?.__kwarg__ ? Object.entries(item).filter(([name]) => name !== "__kwarg__").map(([name, v]) => `${name}=${textOf(v)}`) : [textOf(item)]);
  return [
    element("h2", "", [job.Function, ...words].join(" ")),
    element("p", "quiet", `Job ${job.jid}, by ${job.User}, ${startOf(job.jid)}`),
    ...hosts.map((host) => hostView(host, Object.hasOwn(job.Result, host) && job.Result[host], hosts.length <= mostUnfolded, folds)),
  ];
}
