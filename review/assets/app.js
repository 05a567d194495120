// Keyboard shortcuts and other conveniences. Every page works without this script.
//
// Forms, and links to a pair, load their answer into this document. A browser's own navigation would
// drop the focus, so that the rest of a note would be read as shortcuts on a pair that nobody saw.
"use strict";

// Keys that follow each other within this time are one stretch of typing.
const TYPING_PAUSE_MS = 600;
const PAIR_PATHS = ["/queue", "/compare", "/sample"];

// Whether a page has been asked for and has not come. Nothing is decided meanwhile.
let isLoading = false;
// When a key was last typed as text that no box took, or into a box that is gone.
let strayTextAt = -Infinity;
// The page of the pair that is likely to come next, once it is loaded.
let upcoming = null;
let reloadTimer;

// The key that a control names in `data-key` clicks it, or focuses it if it is an input.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select, textarea")) {
    const isDone = event.key === "Escape" || (event.key === "Enter" && event.target.matches(".note"));
    if (isDone) event.target.blur();
    return;
  }
  if (event.key.length > 1) return;
  const key = event.key.toLowerCase();
  const controls = [...document.querySelectorAll("[data-key]")];
  const control = controls.find((element) => element.dataset.key === key);
  if (control?.matches("input")) {
    event.preventDefault();
    control.focus();
  } else if (isLoading || event.timeStamp - strayTextAt < TYPING_PAUSE_MS) {
    strayTextAt = event.timeStamp;
  } else if (control && !event.repeat) {
    // A key that is held down must not decide pair after pair.
    event.preventDefault();
    control.click();
  }
});

addEventListener("submit", (event) => {
  const form = event.target;
  // Signing in and out stay navigations, which is what a password manager looks for.
  if (form.method !== "post" || form.getAttribute("action").startsWith("/sign-")) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const target = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  go(target, { method: "POST", body }, form.matches(".decide"));
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  if (link.matches("[data-back]") && history.length > 1) {
    event.preventDefault();
    history.back();
  } else if (PAIR_PATHS.includes(link.pathname)) {
    event.preventDefault();
    go(link.href, { method: "GET" }, link.getAttribute("href") === upcomingUrl());
  }
});

// No page may be cached, so one from the history is asked for again.
addEventListener("popstate", () => location.reload());

// Sends a request, and shows its answer. If that `movesOn` to the next pair, the copy that was
// loaded ahead is shown meanwhile. It may be outdated by this very request, so it is only to be read.
async function go(url, request, movesOn) {
  if (isLoading) return;
  setLoading(true);
  const previousBody = document.body;
  const sentNote = takeNote(request.method === "POST");
  if (movesOn && upcoming) {
    show(upcoming);
    scrollTo(0, 0);
  }
  try {
    const answer = await fetch(url, request);
    const page = await parse(answer);
    const isAddressable = request.method === "GET" || answer.redirected;
    const isSamePage = answer.url === location.href && !movesOn;
    const hadPreview = document.body !== previousBody;
    history.pushState(null, "", isAddressable ? answer.url : location.href);
    show(page);
    if (!answer.ok || !(isSamePage || hadPreview)) scrollTo(0, 0);
    loadAhead();
  } catch {
    if (request.method === "GET") location.assign(url);
    else showFailure(previousBody, sentNote);
  } finally {
    setLoading(false);
  }
}

function setLoading(value) {
  isLoading = value;
  document.documentElement.setAttribute("aria-busy", value);
}

async function parse(answer) {
  if (!answer.headers.get("content-type")?.startsWith("text/html")) throw new Error("this is no page");
  return new DOMParser().parseFromString(await answer.text(), "text/html");
}

// Empties the note, which has gone with its pair, so that any text there is meant for the next.
function takeNote(isSent) {
  const note = document.querySelector(".note");
  // The note of a refused verdict goes back to its pair.
  if (!note || (note.matches(".kept") && !isSent)) return "";
  const text = note.value;
  note.value = "";
  note.blur();
  return text;
}

// Puts a page in place of this one. A note that is being typed goes on in the new page's box.
function show(page) {
  const oldNote = document.querySelector(".note");
  const typedIn = document.activeElement.matches("input, textarea") ? document.activeElement : null;
  document.title = page.title;
  document.body = document.importNode(page.body, true);
  const note = document.querySelector(".note");
  if (note && oldNote && !note.value) note.value = oldNote.value;
  if (note && typedIn && typedIn === oldNote) note.focus();
  else if (typedIn) strayTextAt = performance.now();
  else document.querySelector("[autofocus]")?.focus();
  enhance();
}

// Brings back the page whose form got no answer.
function showFailure(previousBody, note) {
  if (document.body !== previousBody) document.body = previousBody;
  strayTextAt = performance.now();
  const box = document.querySelector(".note");
  if (box) box.value = note;
  document.querySelector(".failure")?.remove();
  const notice = document.createElement("p");
  notice.className = "notice warning failure";
  notice.setAttribute("role", "alert");
  notice.textContent = "The app did not answer. Load this page again to see whether that was stored.";
  document.querySelector("main").prepend(notice);
  scrollTo(0, 0);
}

function upcomingUrl() {
  return document.querySelector("[data-upcoming]")?.dataset.upcoming;
}

async function loadAhead() {
  upcoming = null;
  const url = upcomingUrl();
  const body = document.body;
  if (!url) return;
  try {
    const answer = await fetch(url);
    const page = await parse(answer);
    if (answer.ok && document.body === body) upcoming = page;
  } catch {
    // The next pair then shows when its own request is answered.
  }
}

// Improves the page as the server sent it.
function enhance() {
  for (const time of document.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
  document.querySelectorAll(".scroll > :is(.list, .members, .groups, .decisions)").forEach(labelCells);
  clearInterval(reloadTimer);
  if (document.querySelector("[data-reload]")) {
    reloadTimer = setInterval(() => document.activeElement.matches("input") || location.reload(), 3000);
  }
}

// Gives each cell its column's heading, so that a narrow screen can stack a row's cells.
function labelCells(table) {
  const headings = table.tHead?.rows[0].cells;
  if (!headings) return;
  for (const cell of table.querySelectorAll("tbody td")) {
    cell.dataset.label = headings[cell.cellIndex]?.textContent ?? "";
  }
  table.classList.add("stacks");
}

enhance();
loadAhead();
