// The review queue by keyboard. app.js moves with j and k; htmx swaps the row whose button was pressed.
const rows = () => [...document.querySelectorAll(".queue > li")];
const settledHere = [];
let pressed = null;
let usesPointer = false;

function press(row, key) {
  const control = row?.querySelector(`[data-key="${key}"]`);
  if (!control) return;
  row.focus();
  control.click();
  control.closest("details")?.querySelector("textarea").focus();
}

// The row at hand if it is settled, else the one that was settled last.
function rowToUndo(row) {
  const candidates = [row, ...settledHere.toReversed()];
  return candidates.find((one) => one?.isConnected && one.querySelector("[data-key=u]"));
}

function showCount(count) {
  for (const badge of document.querySelectorAll("[data-review-count]")) {
    badge.textContent = count.toLocaleString("en");
    badge.hidden = !count;
  }
}

document.addEventListener("keydown", (event) => {
  const row = event.target.closest(".queue > li");
  usesPointer = false;
  if (event.target.matches("textarea") && row) {
    if (event.key === "Escape") row.focus();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
  }
  if (event.target.closest("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") return row?.focus({ preventScroll: true });
  // A key that is held down must not run through the queue.
  if (event.repeat || !/^[1-9uo]$/.test(event.key)) return;
  event.preventDefault();
  if (event.key === "o") row?.querySelector("a")?.click();
  else press(event.key === "u" ? rowToUndo(row) : row, event.key);
}, true);

document.addEventListener("pointerdown", () => (usesPointer = true));
// The second click of a double click would land on whatever has taken the button's place.
document.addEventListener("click", (event) => event.detail > 1 && event.target.closest(".queue button") && event.preventDefault());

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const place = rows().indexOf(detail.target);
  if (place < 0) return;
  // Whoever has moved on meanwhile stays where they are.
  pressed = { place, hasFocus: detail.target.contains(document.activeElement) || document.activeElement === document.body };
  // A session that has ended is answered with the sign-in page.
  if (new URL(detail.xhr.responseURL).pathname !== location.pathname) {
    detail.shouldSwap = false;
    location.reload();
  }
});

function showFailure({ target }) {
  const row = target.closest(".queue > li");
  const text = "The server did not take that. Try again, or reload the page.";
  pressed = null;
  row?.querySelector(".error")?.remove();
  row?.firstElementChild.append(Object.assign(document.createElement("p"), { className: "error", role: "alert", textContent: text }));
}
document.addEventListener("htmx:responseError", showFailure);
document.addEventListener("htmx:sendError", showFailure);

document.addEventListener("htmx:afterSwap", () => {
  if (!pressed) return;
  const [row, ...below] = rows().slice(pressed.place);
  const isDone = row.matches(".settled") && !row.querySelector(".error");
  if (isDone) settledHere.push(row);
  if (pressed.hasFocus) ((isDone && below.find((one) => one.matches(".waiting"))) || row).focus({ preventScroll: usesPointer });
  pressed = null;
  showCount(Number(document.querySelector("#review-tabs").dataset.everywhere));
});

document.querySelector(".keys")?.removeAttribute("hidden");
(rows().find((row) => `#${row.id}` === location.hash) ?? rows()[0])?.focus({ preventScroll: !location.hash });
