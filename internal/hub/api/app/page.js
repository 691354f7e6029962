import { element, jobLink, quiet, row, startOf, when } from "./dom.js";
import { jobView } from "./job.js";

const mostHosts = 200;
const mostJobs = 20;
// However many events come, the page asks again at most this often, in milliseconds.
const pause = 2000;

const find = (selector) => document.querySelector(selector);

let hosts = [];
let folds = new Map();
let events = null;
let refreshing = null;
// turn counts the drawings, so that a slow answer never replaces a later one.
let turn = 0;

async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(".." + path, post);
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.return), { status: response.status });
  return answer;
}

function tell(problem) {
  find("#problem").textContent = problem;
  find("#problem").hidden = !problem;
}

function show(loggedIn) {
  find("#login").hidden = loggedIn;
  find("main").hidden = find("#logout").hidden = !loggedIn;
  if (loggedIn && (!events || events.readyState === EventSource.CLOSED)) {
    events = new EventSource("../events");
    events.onopen = events.onmessage = events.onerror = refreshSoon;
  } else if (!loggedIn) {
    events?.close();
    hosts = [];
    for (const part of document.querySelectorAll("tbody, #job")) part.replaceChildren();
  }
}

function presenceOf(host) {
  if (host.presence) return [element("span", "good", "connected"), " ", quiet("since " + when(host.presence.since))];
  return host.enrolled ? element("span", "bad", "not connected") : quiet("in the roster");
}

function lastOf({ last }) {
  if (!last) return quiet("none");
  return [last.retcode ? element("span", "bad", "failed") : element("span", "good", "succeeded"), " ", jobLink(last.jid, last.fun)];
}

function drawHosts() {
  const wanted = find("#filter").value.trim().toLowerCase();
  const matching = hosts.filter((host) => host.id.toLowerCase().includes(wanted));
  const rows = matching.slice(0, mostHosts).map((host) => row(host.id, presenceOf(host), lastOf(host)));
  if (matching.length > mostHosts) rows.push(row(quiet(`and ${matching.length - mostHosts} more`)));
  if (!matching.length) rows.push(row(quiet("No hosts")));
  find("#hosts tbody").replaceChildren(...rows);
  find("#hosts small").textContent = `${hosts.length}, of which ${hosts.filter((host) => host.presence).length} connected`;
}

function drawPending(pending) {
  const rows = Object.entries(pending).map(([id, fingerprint]) => {
    const button = (label, className, state) => {
      const node = element("button", className, label);
      node.onclick = () => act(() => ask("/keys/" + encodeURIComponent(id), { state, fingerprint }));
      return node;
    };
    return row(id, element("code", "", fingerprint), [button("Accept", "primary", "accepted"), button("Reject", "", "rejected")]);
  });
  find("#pending tbody").replaceChildren(...rows);
  find("#pending").hidden = !rows.length;
}

function drawJobs(jobs) {
  const latest = Object.keys(jobs).sort().reverse().slice(0, mostJobs);
  const rows = latest.map((id) => row(jobLink(id, jobs[id].Function), jobs[id].Target, jobs[id].User, quiet(startOf(id))));
  find("#jobs tbody").replaceChildren(...(rows.length ? rows : [row(quiet("No jobs"))]));
}

// unless turns a refusal with one status into a stand-in answer.
const unless = (status, answer) => (error) => (error.status === status ? answer : Promise.reject(error));

async function refresh() {
  const mine = ++turn;
  const chosen = encodeURIComponent(location.hash.slice(1));
  try {
    const [listed, keys, jobs, job] = await Promise.all([
      ask("/hosts"), ask("/keys/*").catch(unless(403, { return: {} })), ask("/jobs"), chosen && ask("/jobs/" + chosen).catch(unless(404, null)),
    ]);
    if (mine !== turn) return;
    hosts = listed.return;
    show(true);
    drawHosts();
    drawPending(keys.return.minions_pre ?? {});
    drawJobs(jobs.return[0]);
    const hint = chosen ? "There is no such job, or you may not read it." : "Choose a job to see its states and diffs.";
    find("#job").replaceChildren(...(job ? jobView(job.info[0], folds) : [quiet(hint)]));
    if (find("#problem").textContent.startsWith("The hub")) tell("");
  } catch (error) {
    if (mine !== turn) return;
    if (error.status === 401) show(false);
    else tell("The hub did not answer, so this page may be out of date: " + error.message);
  }
}

function refreshSoon() {
  refreshing ??= setTimeout(() => {
    refreshing = null;
    refresh();
  }, pause);
}

async function act(action) {
  try {
    await action();
    tell("");
  } catch (error) {
    tell("That failed: " + error.message);
  }
  await refresh();
}

find("#login").onsubmit = (event) => {
  event.preventDefault();
  const credentials = Object.fromEntries(new FormData(event.target));
  event.target.password.value = "";
  act(() => ask("/login", credentials));
};
find("#logout").onclick = () => act(() => ask("/logout", {}));
find("#filter").oninput = drawHosts;
onhashchange = () => {
  folds = new Map();
  refresh();
};
refresh();
