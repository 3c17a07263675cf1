// What only the browser can do in time: take a drop anywhere, and know at the click whether a result is current.
window.zoo = (() => {
  let turn = 0;
  let received = 0;
  let dropped = { number: 0, names: [], sizes: [] };
  const paths = new WeakMap();

  const controls = () =>
    [...document.querySelectorAll("#controls input:not([type=range])")].map((input) =>
      ({ checkbox: input.checked, number: input.valueAsNumber })[input.type] ?? input.value,
    );
  const madeFrom = (drop) => JSON.stringify([Number(drop), ...controls()]);

  function currentResult() {
    const link = document.querySelector("#status #result");
    return link?.dataset.madeFrom === madeFrom(dropped.number) ? link : null;
  }

  function showWhetherCurrent() {
    const button = document.querySelector("#download");
    if (button) button.disabled = !currentResult();
    document.body?.classList.toggle("stale", !currentResult());
    document.body?.classList.toggle("receiving", received < dropped.number);
  }

  async function download() {
    const link = currentResult();
    if (!link) return;
    const answer = await fetch(link.href, { method: "HEAD" }).catch(() => null);
    if (answer?.ok) link.click();
    else link.insertAdjacentHTML("afterend", '<p class="problem">The result is gone: run zoo ui again, and reload.</p>');
  }

  async function filesOf(entry) {
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      paths.set(file, entry.fullPath);
      return [file];
    }
    const reader = entry.createReader();
    const files = [];
    // A reader gives a hundred entries at a time.
    for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; )
      for (const inner of batch) if (!inner.name.startsWith(".")) files.push(...(await filesOf(inner)));
    return files;
  }

  async function drop(event) {
    event.preventDefault();
    event.stopPropagation();
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => (item.webkitGetAsEntry() ? filesOf(item.webkitGetAsEntry()) : [item.getAsFile()]));
    const transfer = new DataTransfer();
    for (const file of (await Promise.all(found)).flat()) transfer.items.add(file);
    if (!transfer.files.length) return;
    const input = document.querySelector("#choosers input[type=file]");
    input.files = transfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function noteFiles({ target }) {
    if (target.type !== "file" || !target.files.length) return;
    const files = [...target.files];
    const names = files.map((file) => paths.get(file) || file.webkitRelativePath || file.name);
    dropped = { number: dropped.number + 1, names, sizes: files.map((file) => file.size) };
  }

  addEventListener("dragover", (event) => event.preventDefault(), true);
  addEventListener("drop", drop, true);
  addEventListener("change", noteFiles, true);
  addEventListener("click", (event) => event.target.closest("#download") && download(), true);
  for (const name of ["input", "change"]) addEventListener(name, showWhetherCurrent, true);
  setInterval(showWhetherCurrent, 100);

  return {
    listing: () => JSON.stringify(dropped),
    ask(drop, ...values) {
      received = Number(drop);
      return JSON.stringify({ turn: ++turn, controls: values, madeFrom: madeFrom(drop) });
    },
  };
})();
