// What every form gets: one submit at a time, its place on the page, and what was typed kept. Pages work without it.
const SENT_AGAIN_AFTER_MS = 10000; // a download never leaves the page
const UNKEPT = "[type=password], [type=file], [name=csrfmiddlewaretoken], [name=form_key]";
// These change how a page shows its object. Any other parameter, such as `entity`, says which object that is.
const OF_THE_VIEW = "project page cursor more pairs version range q link view section status edit reassign name changed withheld number".split(" ");
const DRAFT = "draft ";

const isAlone = Boolean(document.querySelector("main.alone"));
const postForms = (region = document) => [...region.querySelectorAll("form[method=post]")];
const keptFields = (form) => [...form.querySelectorAll("input, textarea, select")].filter((field) => field.name && !field.matches(UNKEPT));
const isTicked = (field) => field.matches("[type=checkbox], [type=radio]");

// The same for a form on a page and for its successor when the page is drawn again.
function formKey(form) {
  const naming = keptFields(form).filter((field) => field.type === "hidden" && field.name !== "seen");
  const { member, project } = document.querySelector("main").dataset;
  const object = [...new URLSearchParams(location.search)].filter(([name]) => !OF_THE_VIEW.includes(name)).sort();
  return DRAFT + JSON.stringify([member, location.pathname, project, object, ...naming.map((field) => [field.name, field.value])]);
}

// Each state of what was typed has an id. It goes with the form, and comes back in a cookie once the server has taken it.
function markEdited(form) {
  form.dataset.edited = Math.random().toString(36).slice(2);
}

function editedForms(region) {
  return postForms(region).filter((form) => "edited" in form.dataset);
}

// Opening a panel closes the others of its name, and the one that is open may hold an error.
function reveal(form) {
  const panel = form.closest("details");
  const isTaken = [...document.querySelectorAll("details[name][open]")].some((other) => other.name === panel?.name);
  if (panel && !isTaken) panel.open = true;
}

// Drafts last as long as the tab. They keep `seen`, so that a colleague's edit meanwhile is still noticed.
function saveDrafts() {
  for (const form of editedForms()) {
    const values = keptFields(form).map((field) => [field.name, isTicked(field) ? field.checked : field.value]);
    sessionStorage.setItem(formKey(form), JSON.stringify({ id: form.dataset.edited, values }));
  }
}

function dropTakenDraft() {
  const taken = document.cookie.match(/\bdraft_taken=(\w+)/)?.[1];
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith(DRAFT) && JSON.parse(sessionStorage.getItem(key)).id === taken) sessionStorage.removeItem(key);
  }
}

function restoreDraft(form) {
  const { id, values } = JSON.parse(sessionStorage.getItem(formKey(form))) ?? {};
  const fields = keptFields(form);
  if (values?.length !== fields.length || fields.some((field, place) => field.name !== values[place][0])) return;
  fields.forEach((field, place) => (field[isTicked(field) ? "checked" : "value"] = values[place][1]));
  form.dataset.edited = id;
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

// The server has drawn it with what was typed, and that is the draft from now on.
function keepRefused(form) {
  sessionStorage.removeItem(formKey(form));
  markEdited(form);
}

function arrive() {
  const sent = JSON.parse(sessionStorage.getItem("sent"));
  sessionStorage.removeItem("sent");
  dropTakenDraft();
  for (const form of postForms()) {
    if (form.querySelector(".error")) keepRefused(form);
    else restoreDraft(form);
  }
  const news = document.querySelector("main .error[role=alert], main .banner[role], main [data-copy]");
  if (sent?.path === location.pathname && !location.hash) scrollTo(0, sent.scroll);
  if (sent) news?.scrollIntoView({ block: "nearest" });
}

function rememberPlace() {
  sessionStorage.setItem("sent", JSON.stringify({ path: location.pathname, scroll: scrollY }));
}

document.addEventListener("input", ({ target }) => {
  if (target.form && !target.matches(UNKEPT)) markEdited(target.form);
});
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.dataset.edited && target.getAttribute("method") === "post") formData.set("draft", target.dataset.edited);
});
document.addEventListener("click", ({ target }) => target.closest("a[data-keeps-place]") && rememberPlace());
document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = form.dataset.confirm;
  if (form.getAttribute("method") !== "post") return;
  if ("sending" in form.dataset || (question && !confirm(question))) return event.preventDefault();
  form.dataset.sending = "";
  setTimeout(() => delete form.dataset.sending, SENT_AGAIN_AFTER_MS);
  if (!isAlone) rememberPlace();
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

// A page that stands alone, with an error or a sign-in, has no drafts and no place to return to.
if (isAlone) sessionStorage.removeItem("sent");
else arrive();
