// What a visitor can do: follow links and filters without a reload, send a review, correct labels.

import { drawCharts } from "./charts.js";
import { refresh, view } from "./live.js";

const $ = (id) => document.getElementById(id);

async function go(query, toReviews) {
  document.querySelector("#feed .editor")?.remove();
  history.pushState(null, "", query);
  await refresh(true);
  $("announcer").textContent = $("listed").textContent;
  if (toReviews && $("clicked").firstElementChild) {
    $("feed").scrollTop = 0;
    $("reviews").focus({ preventScroll: true });
    $("listed").scrollIntoView({ block: "nearest" });
  }
}

function filter() {
  const chosen = [...new FormData($("filters"))].filter(([, value]) => value);
  go(`?${new URLSearchParams(chosen)}`);
}

/** Returns the response, or shows in the form why there is none. */
async function send(form, method, address, body) {
  const problem = form.querySelector(".error");
  if (form.ariaBusy === "true") return null;
  form.ariaBusy = "true";
  problem.textContent = "";
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(address, { method, headers, body: JSON.stringify(body) });
    if (response.ok) return response;
    problem.textContent = await response.text();
  } catch {
    problem.textContent = "The dashboard's server does not answer. Try again.";
  } finally {
    form.ariaBusy = "false";
  }
  return null;
}

async function sendReview(form) {
  const response = await send(form, "POST", "reviews", { text: $("text").value });
  if (!response) return;
  view.typed = (await response.json()).key;
  form.reset();
  document.querySelector("#returned .editor")?.remove();
  refresh(true);
}

async function saveLabels(form) {
  const { added, addedPolarity } = form.elements;
  const categories = [...form.querySelectorAll("[data-category]")]
    .filter((select) => select.value)
    .map((select) => [select.dataset.category, select.value]);
  if (Boolean(added.value.trim()) !== Boolean(addedPolarity.value)) {
    form.querySelector(".error").textContent = "A new category needs both a name and a sentiment.";
    return;
  }
  if (addedPolarity.value) categories.push([added.value, addedPolarity.value]);
  if (await send(form, "PUT", form.closest(".card").dataset.labels, { categories })) closeEditor(form, true);
}

function closeEditor(form, changed) {
  const button = form.closest(".card").querySelector("[data-action=edit]");
  form.remove();
  button.focus();
  refresh(changed);
}

const actions = {
  async edit(button) {
    const { id } = button;
    const response = await fetch(button.closest(".card").dataset.labels).catch(() => null);
    const form = response?.ok && (await response.text());
    if (!form || !$(id)) return refresh(true);
    document.querySelector(".editor")?.remove();
    const card = (button.isConnected ? button : $(id)).closest(".card");
    card.insertAdjacentHTML("beforeend", form);
    card.querySelector("select, input").focus();
    card.scrollIntoView({ block: "nearest" });
  },
  cancel: (button) => closeEditor(button.form, false),
  async withdraw({ form }) {
    if (await send(form, "DELETE", form.closest(".card").dataset.labels)) closeEditor(form, true);
  },
  pause(button) {
    view.paused = !view.paused;
    button.ariaPressed = String(view.paused);
    refresh();
  },
  dismiss: (button) => (button.parentElement.hidden = true),
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  const link = event.target.closest("a[href^='?']");
  if (button) actions[button.dataset.action](button);
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    go(link.getAttribute("href"), link.id !== "more");
  }
});
document.addEventListener("submit", (event) => {
  event.preventDefault();
  ({ compose: sendReview, filters: filter })[event.target.id]?.(event.target);
  if (event.target.matches(".editor")) saveLabels(event.target);
});
document.addEventListener("change", (event) => event.target.form === $("filters") && filter());
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.form?.matches(".editor")) closeEditor(event.target.form, false);
  if (event.key === "Enter" && event.target === $("text") && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    $("compose").requestSubmit();
  }
});
document.addEventListener("barchosen", (event) => go(event.detail, true));
document.addEventListener("visibilitychange", () => refresh());
for (const type of ["pointermove", "scroll", "focusin"]) {
  $("feed").addEventListener(type, () => (view.pointedAt = performance.now()));
}
window.addEventListener("popstate", () => refresh(true));

drawCharts();
refresh();
