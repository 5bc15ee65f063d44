// Keeps the page equal to what the server draws for the current address.

import { drawCharts } from "./charts.js";

const $ = (id) => document.getElementById(id);
const drawn = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

export const view = { typed: "", paused: false, pointedAt: -Infinity };

let revision = document.body.dataset.revision;
let version = document.body.dataset.version;
let request;
let timer;

/** `asked` means that the visitor did something, so even the parts in use are redrawn. */
export async function refresh(asked = false) {
  clearTimeout(timer);
  request?.abort();
  const ours = (request = new AbortController());
  const started = performance.now();
  if (asked || !document.hidden) {
    try {
      await load(asked, AbortSignal.any([ours.signal, AbortSignal.timeout(30_000)]));
      showProblem("");
    } catch (error) {
      if (ours.signal.aborted) return;
      showProblem(error.name === "Error" ? error.message : "The dashboard's server does not answer.");
    }
  }
  // A page that is slow to draw is asked for less often, so that the server has time to read Kafka.
  const awaited = view.typed && !$("returned").querySelector(".card");
  const pause = Math.min(Math.max(awaited ? 300 : 1000, 4 * (performance.now() - started)), 10_000);
  if (request === ours) timer = setTimeout(refresh, pause);
}

async function load(asked, signal) {
  const query = new URLSearchParams(location.search);
  query.set("typed", view.typed);
  if (asked) revision = "";
  const response = await fetch(`?${query}`, { headers: { "X-Revision": revision }, signal });
  if (response.status === 204) return;
  if (response.status === 401) return location.reload();
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  const { body } = new DOMParser().parseFromString(text, "text/html");
  const changed = [...body.querySelectorAll("[data-live]")].filter((part) => part.innerHTML !== drawn.get(part.id));
  const held = changed.filter((part) => inUse($(part.id), asked));
  changed.filter((part) => !held.includes(part)).forEach(swap);
  revision = held.length ? "" : body.dataset.revision;
  $("held").hidden = !held.some((part) => part.id === "feed");
  noteVersion(body.dataset.version);
  drawCharts();
}

/** Nothing moves under a hand that is about to click, and nothing typed is lost. */
function inUse(part, asked) {
  if (part.id === "filters" && part.querySelector("input:focus")) return true;
  if (part.querySelector(".editor")) return true;
  if (asked) return false;
  if (part.id === "filters") return part.matches(":focus-within");
  if (part.matches(":active")) return true;
  if (part.id !== "feed") return false;
  const selecting = !getSelection().isCollapsed && part.contains(getSelection().anchorNode);
  return view.paused || selecting || performance.now() - view.pointedAt < 2500;
}

function swap(fresh) {
  const part = $(fresh.id);
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  drawn.set(part.id, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  if (!focused) return;
  const name = (element) => element.id || element.getAttribute("href");
  const twin = [...part.querySelectorAll("[id], [href]")].find((element) => name(element) === name(focused));
  (twin ?? $("reviews")).focus({ preventScroll: true });
}

function noteVersion(live) {
  if (version && live && live !== version) {
    $("new-model").firstElementChild.textContent = `Model ${live} has gone live. It labels reviews from now on.`;
    $("new-model").hidden = false;
  }
  version = live || version;
}

function showProblem(message) {
  const words = message && `${message} This page may be out of date, and keeps trying.`;
  if ($("offline").textContent !== words) $("offline").textContent = words;
  $("offline").hidden = !message;
  document.body.classList.toggle("offline", Boolean(message));
}
