// What every form gets: one submit at a time, its place on the page, and what was typed kept. Pages work without it.
const SENT_AGAIN_AFTER_MS = 10000; // a download never leaves the page
const UNKEPT = "[type=password], [type=file], [name=csrfmiddlewaretoken], [name=form_key]";

const isAlone = Boolean(document.querySelector("main.alone"));
const postForms = (region = document) => [...region.querySelectorAll("form[method=post]")];
const keptFields = (form) => [...form.querySelectorAll("input, textarea, select")].filter((field) => field.name && !field.matches(UNKEPT));
const isTicked = (field) => field.matches("[type=checkbox], [type=radio]");

// The same for a form on a page and for its successor when the page is drawn again.
function formKey(form) {
  const naming = keptFields(form).filter((field) => field.type === "hidden" && field.name !== "seen");
  const { member, project } = document.querySelector("main").dataset;
  return JSON.stringify([member, location.pathname, project, ...naming.map((field) => [field.name, field.value])]);
}

function editedForms(region) {
  return postForms(region).filter((form) => "edited" in form.dataset);
}

function reveal(form) {
  form.closest("details")?.setAttribute("open", "");
}

// Drafts last as long as the tab. They keep `seen`, so that a colleague's edit meanwhile is still noticed.
function saveDrafts() {
  for (const form of editedForms()) {
    const values = keptFields(form).map((field) => [field.name, isTicked(field) ? field.checked : field.value]);
    sessionStorage.setItem(formKey(form), JSON.stringify(values));
  }
}

function restoreDraft(form) {
  const draft = JSON.parse(sessionStorage.getItem(formKey(form)));
  const fields = keptFields(form);
  if (draft?.length !== fields.length || fields.some((field, place) => field.name !== draft[place][0])) return;
  fields.forEach((field, place) => (field[isTicked(field) ? "checked" : "value"] = draft[place][1]));
  form.dataset.edited = "";
  const discard = Object.assign(document.createElement("button"), { type: "button", className: "plain link", textContent: "Discard it" });
  discard.onclick = () => {
    delete form.dataset.edited;
    sessionStorage.removeItem(formKey(form));
    location.replace(location.pathname + location.search);
  };
  const notice = Object.assign(document.createElement("p"), { className: "muted wide" });
  notice.append("This is what you had typed, not saved yet. ", discard);
  form.append(notice);
  reveal(form);
}

function arrive() {
  const sent = JSON.parse(sessionStorage.getItem("sent"));
  sessionStorage.removeItem("sent");
  if (sent) sessionStorage.removeItem(sent.key);
  for (const form of postForms()) {
    if (form.querySelector(".error")) form.dataset.edited = "";
    else restoreDraft(form);
  }
  const news = document.querySelector("main .error[role=alert], main [data-copy]");
  if (sent?.path === location.pathname && !location.hash) scrollTo(0, sent.scroll);
  if (sent) news?.scrollIntoView({ block: "nearest" });
}

function rememberPlace(key) {
  sessionStorage.setItem("sent", JSON.stringify({ key, path: location.pathname, scroll: scrollY }));
}

document.addEventListener("input", ({ target }) => {
  if (target.form && !target.matches(UNKEPT)) target.form.dataset.edited = "";
});
document.addEventListener("click", ({ target }) => target.closest("a[data-keeps-place]") && rememberPlace());
document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = form.dataset.confirm;
  if (form.getAttribute("method") !== "post") return;
  if ("sending" in form.dataset || (question && !confirm(question))) return event.preventDefault();
  form.dataset.sending = "";
  setTimeout(() => delete form.dataset.sending, SENT_AGAIN_AFTER_MS);
  if (!isAlone) rememberPlace(formKey(form));
});
addEventListener("pagehide", () => isAlone || saveDrafts());
addEventListener("pageshow", () => postForms().forEach((form) => delete form.dataset.sending));

// Arrow keys change a closed list at each step, so by keyboard it is sent on Enter.
let isStepping = false;
document.addEventListener("keydown", ({ target, key }) => {
  if (!target.matches("select[data-submit]")) return;
  isStepping = key !== "Enter" && key !== " ";
  if (key === "Enter" && !target.selectedOptions[0].defaultSelected) target.form.requestSubmit();
});
document.addEventListener("pointerdown", () => (isStepping = false));
document.addEventListener("change", ({ target }) => target.matches("[data-submit]") && !isStepping && target.form.requestSubmit());

// A page that stands alone, with an error or a sign-in, has not taken the form that was sent. Its draft stays.
if (isAlone) sessionStorage.removeItem("sent");
else arrive();
