// Live refresh, keyboard shortcuts and copy buttons. It builds on forms.js. Pages work without any of it.
const $ = (selector) => document.querySelector(selector);

let isFetching = false;
let isStale = false;
let wasAskedFor = false;
let formsInProgress = [];

// One at a time: htmx would aim a second request at the element that the first is about to replace.
async function refresh(asked = false) {
  $("#newer").hidden = true;
  wasAskedFor = asked;
  isStale = isFetching;
  if (isFetching) return;
  isFetching = true;
  try {
    await htmx.ajax("GET", location.href, { target: "#live", select: "#live", swap: "outerHTML" });
  } finally {
    isFetching = false;
  }
  if (isStale) onChange();
}

// A list must not move under someone who is reading or typing in it.
function isBeingRead(region) {
  return scrollY > 40 || region.querySelector(".rows:hover, :focus, details[open]:not(.sections), [data-edited], [role=alert]") || !getSelection().isCollapsed;
}

// Each takes the place of its fresh successor, or goes on top if what it edits is gone.
function putBack(forms) {
  for (const form of forms) {
    const successor = postForms($("#live")).find((fresh) => formKey(fresh) === formKey(form));
    if (successor) successor.replaceWith(form);
    else $("#live").prepend(form);
    reveal(form);
  }
}

// The news of a form's own change can come before its answer, and a reload would then cancel that answer.
const isSending = () => Boolean($("form[data-sending]"));

function onChange(project) {
  const shown = $("#main").dataset.project;
  if (!$("#live") || (project && shown && shown !== project)) return;
  if (isSending()) return setTimeout(onChange, 1000);
  if (document.hidden || isBeingRead($("#live"))) {
    $("#newer").hidden = false;
    if ($("#live [data-may-be-withdrawn]")) refresh();
  } else refresh();
}

function listen(retryMs = 500) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/live?edition=${$("#main").dataset.edition}`);
  socket.onopen = () => {
    retryMs = 500;
    document.body.dataset.live = "on";
  };
  socket.onmessage = (event) => onChange(JSON.parse(event.data).project);
  socket.onclose = () => {
    delete document.body.dataset.live;
    setTimeout(() => listen(Math.min(retryMs * 2, 30000)), retryMs);
  };
}

function addCopyButtons() {
  for (const block of document.querySelectorAll("pre[data-copy]")) {
    block.removeAttribute("data-copy");
    if (!navigator.clipboard) continue;
    const box = Object.assign(document.createElement("div"), { className: "copyable" });
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.onclick = () => navigator.clipboard.writeText(block.textContent).then(() => (button.textContent = "Copied"));
    block.replaceWith(box);
    box.append(block, button);
  }
}

document.addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { j: 1, k: -1 }[event.key];
  if (step) {
    const rows = [...document.querySelectorAll("[data-row]")];
    rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
  } else if (event.key === "/") {
    event.preventDefault();
    $("input[type=search]")?.focus();
  }
});
document.addEventListener("visibilitychange", () => !document.hidden && !$("#newer").hidden && onChange());
// The reader may have opened a form while the page was being fetched.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.id !== "live") return;
  if (isSending()) {
    detail.shouldSwap = false;
    return onChange();
  }
  // What it shows was erased or made private.
  if ([403, 404].includes(detail.xhr.status)) return location.reload();
  if (wasAskedFor || !isBeingRead(detail.target)) {
    formsInProgress = editedForms(detail.target);
  } else {
    detail.shouldSwap = false;
    $("#newer").hidden = false;
  }
});
document.addEventListener("htmx:afterSwap", () => {
  putBack(formsInProgress.splice(0));
  addCopyButtons();
});

$("#newer").onclick = () => refresh(true);
$(".sidebar").scrollLeft = $(".sidebar [aria-current]")?.offsetLeft - 120; // on a phone it is one row
addCopyButtons();
if ($("#live")) listen();
