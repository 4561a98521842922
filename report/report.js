const collator = new Intl.Collator(undefined, { numeric: true });

function sortKey(cell) {
  if (!("sort" in cell.dataset)) return cell.textContent;
  const number = parseFloat(cell.dataset.sort);
  return Number.isNaN(number) ? null : number;
}

function sortBy(table, heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const keyed = [...table.tBodies[0].rows].map((row) => [sortKey(row.cells[heading.cellIndex]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null); // gaps go last
    const numbers = typeof a === "number" && typeof b === "number";
    return sign * (numbers ? a - b : collator.compare(a, b));
  });
  table.tBodies[0].append(...keyed.map(([, row]) => row));
}

function button(content, action) {
  const made = document.createElement("button");
  made.type = "button";
  made.append(...content);
  made.addEventListener("click", () => action(made));
  return made;
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.tHead.rows[0].cells) {
    if (table.tBodies[0].rows[0]?.cells[heading.cellIndex]?.matches(".n")) heading.classList.add("n");
    if (table.matches(".sortable")) heading.append(button(heading.childNodes, () => sortBy(table, heading)));
  }
}

const root = document.documentElement;
const isDark = () => (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
const switches = [...document.querySelectorAll(".contents")].map((bar) =>
  bar.appendChild(button([], () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    nameSwitches();
  })),
);
const nameSwitches = () => switches.forEach((one) => (one.textContent = isDark() ? "Light theme" : "Dark theme"));
nameSwitches();

async function copy(block) {
  const text = block.matches("pre") ? block.textContent + "\n".repeat("advice" in block.dataset) : block.innerText;
  try {
    await navigator.clipboard.writeText(text);
    return "Copied";
  } catch { // a notebook's frame has no clipboard
    getSelection().selectAllChildren(block);
    return document.execCommand("copy") ? "Copied" : "Selected";
  }
}

for (const block of document.querySelectorAll(".copy")) {
  const frame = document.createElement("div");
  frame.className = "copyable";
  block.replaceWith(frame);
  frame.append(block, button(["Copy"], async (pressed) => {
    pressed.textContent = await copy(block);
    setTimeout(() => (pressed.textContent = "Copy"), 2000);
  }));
}

// One network at a time is shown, beside the picture.
function choose(panel) {
  for (const other of panel.parentNode.children) {
    other.hidden = other !== panel;
    other.open = other === panel;
  }
  for (const link of panel.closest("article").querySelectorAll(".choice")) {
    link.getAttribute("href") === `#${panel.id}` ? link.setAttribute("aria-current", "true") : link.removeAttribute("aria-current");
  }
}

for (const panels of document.querySelectorAll(".panels")) {
  panels.classList.add("single");
  for (const summary of panels.querySelectorAll(":scope > details > summary")) summary.tabIndex = -1;
  choose(panels.querySelector(":scope > [open]"));
}

function reveal(target) {
  if (target.parentNode.matches(".panels")) {
    choose(target);
    return target.parentNode.scrollIntoView({ block: "nearest" });
  }
  target.closest("details")?.setAttribute("open", "");
  target.scrollIntoView();
  target.tabIndex = -1; // the keyboard goes on from there
  target.focus({ preventScroll: true, focusVisible: false });
}

// Links are followed here, as in a notebook's frame they would lead to the notebook itself.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link) return;
  event.preventDefault();
  reveal(document.getElementById(link.getAttribute("href").slice(1)));
});
const linked = document.getElementById(location.hash.slice(1) || null);
if (linked) reveal(linked);

for (const form of document.querySelectorAll(".filters")) {
  const confusion = JSON.parse(form.dataset.confusion);
  const rows = [...form.parentNode.querySelectorAll(".rows tbody")];
  const cells = [...form.parentNode.querySelectorAll("td.wrong")];
  const { true: actual, taken } = form.elements;
  const fits = (a, t) => [["", String(a)].includes(actual.value), ["", String(t)].includes(taken.value)].every(Boolean);

  function filter(...chosen) {
    if (chosen.length) [actual.value, taken.value] = chosen;
    for (const row of rows) row.hidden = !fits(row.dataset.true, row.dataset.taken);
    for (const { dataset, firstChild } of cells) {
      firstChild.setAttribute("aria-pressed", dataset.true === actual.value && dataset.taken === taken.value);
    }
    const all = confusion.flatMap((line, a) => line.filter((_, t) => a !== t && fits(a, t))).reduce((a, b) => a + b, 0);
    const shown = rows.filter((row) => !row.hidden).length;
    form.querySelector("output").textContent = `Showing ${shown} of ${all.toLocaleString("en")} hard row${all === 1 ? "" : "s"}.`;
  }

  for (const cell of cells) {
    const own = button([cell.textContent.trim()], () => filter(cell.dataset.true, cell.dataset.taken));
    const [truly, mistaken] = [cell.dataset.true, cell.dataset.taken].map((place) => actual.options[+place + 1].text);
    own.setAttribute("aria-label", `${own.textContent} of class ${truly} taken for ${mistaken}`);
    cell.replaceChildren(own);
  }
  form.addEventListener("change", () => filter());
  form.addEventListener("reset", () => filter("", ""));
  form.hidden = false;
  filter();
}

// Targets overlap where networks score alike, so a pointer chooses the nearest.
for (const landscape of document.querySelectorAll(".landscape")) {
  landscape.addEventListener("click", (event) => {
    if (!event.detail || !event.target.closest(".choice")) return;
    const distance = (link) => {
      const { x, y, width, height } = link.querySelector(".halo").getBoundingClientRect();
      return Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
    };
    const nearest = [...landscape.querySelectorAll(".choice")].reduce((a, b) => (distance(b) < distance(a) ? b : a));
    event.preventDefault();
    event.stopPropagation();
    nearest.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  });
}
