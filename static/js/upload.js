// Sends the files of a form[data-upload] in chunks. The server says which chunks it still lacks,
// so sending the same files again carries on where the last try stopped.

const AT_A_TIME = 3;
const LONGEST_PAUSE_MS = 10_000;
const TRIES_AT_A_FAULT = 5;

class Refusal extends Error {
  constructor(...causes) {
    super(causes[0]);
    this.causes = causes;
  }
}

function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power > 1 ? 1 : 0)} ${["bytes", "KB", "MB", "GB"][power]}`;
}

async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]];
  const reader = entry.createReader();
  const files = [];
  // Each read gives a hundred entries at most.
  for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) {
    files.push(...(await Promise.all(some.map(filesUnder))).flat());
  }
  return files;
}

async function dropped({ items, files }) {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return [...files].map((file) => [file.name, file]);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

class Uploader {
  files = new Map();
  isBusy = false;
  wasRefused = false; // so the next files chosen take the place of these

  constructor(form) {
    this.form = form;
    this.zone = form.querySelector("[data-drop]");
    this.status = form.querySelector("[data-sending]");
    this.zone.addEventListener("change", ({ target }) => {
      this.take([...target.files].map((file) => [file.webkitRelativePath || file.name, file]));
      target.value = "";
    });
    // A drop that missed the zone would open the file in place of this page.
    for (const type of ["dragover", "dragleave", "drop"]) {
      document.addEventListener(type, async (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        this.zone.classList.toggle("over", type === "dragover");
        if (type === "drop") this.take(await dropped(event.dataTransfer));
      });
    }
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.run();
    });
    addEventListener("beforeunload", (event) => this.isBusy && event.preventDefault());
  }

  take(named) {
    if (this.isBusy) return;
    if (this.wasRefused) this.files.clear();
    this.wasRefused = false;
    for (const [path, file] of named) this.files.set(path, file);
    const count = this.files.size;
    if (!count) return;
    const tops = [...new Set([...this.files.keys()].map((path) => path.split("/")[0]))];
    const names = tops.slice(0, 3).join(", ") + (tops.length > 3 ? "…" : "");
    this.zone.querySelector("[data-chosen]").textContent =
      `${names} · ${count} file${count === 1 ? "" : "s"}, ${size(this.totalBytes)}`;
    this.zone.classList.add("filled");
    const name = this.form.elements.namedItem("name");
    if (name) name.value ||= tops[0].replace(/\.[a-z]\w{1,4}$/i, "");
    if (this.form.dataset.upload === "at-once") this.run();
  }

  get totalBytes() {
    return [...this.files.values()].reduce((sum, file) => sum + file.size, 0);
  }

  async run() {
    if (this.isBusy) return;
    this.setBusy(true);
    this.showErrors([]);
    try {
      const plan = await this.announce();
      await this.sendChunks(plan);
      const { page } = await this.post(plan.finish);
      this.setBusy(false);
      location.assign(page);
    } catch (error) {
      this.setBusy(false);
      this.wasRefused = true;
      this.status.hidden = true;
      this.showErrors(error.causes ?? [String(error)]);
    }
  }

  announce() {
    const listing = [...this.files].map(([path, file]) => [path, file.size, file.lastModified]);
    const body = new FormData(this.form);
    if (listing.length) body.append("listing", new Blob([JSON.stringify(listing)]));
    return this.post(this.form.action, body);
  }

  async sendChunks({ files, chunk_bytes: bytes }) {
    const chunks = files.flatMap(({ path, url, chunks: numbers }) =>
      numbers.map((number) => ({
        path,
        url: `${url}?number=${number}`,
        blob: this.files.get(path).slice(number * bytes, (number + 1) * bytes),
      })),
    );
    const total = this.totalBytes;
    let sent = total - chunks.reduce((sum, chunk) => sum + chunk.blob.size, 0);
    const show = () => this.showProgress(`${size(sent)} of ${size(total)} sent`, sent / (total || 1));
    const work = async () => {
      for (let chunk; (chunk = chunks.shift()); ) {
        await this.sendChunk(chunk).catch((error) => {
          chunks.length = 0;
          throw error;
        });
        sent += chunk.blob.size;
        show();
      }
    };
    show();
    await Promise.all(Array.from({ length: AT_A_TIME }, work));
  }

  async sendChunk({ path, url, blob }) {
    // Read first: to fetch, a file that has changed on disk looks like a lost connection.
    const bytes = await blob.arrayBuffer().catch(() => {
      throw new Refusal(`${path}: it has changed or moved since you chose it. Choose it again.`);
    });
    await this.post(url, new Blob([bytes], { type: "application/octet-stream" }));
  }

  // Waits out a lost connection, however long. Every request here is safe to repeat.
  async post(url, body) {
    const headers = { "X-CSRFToken": this.form.elements.csrfmiddlewaretoken.value };
    for (let tries = 1, faults = 0; ; tries++) {
      const response = await fetch(url, { method: "POST", headers, body }).catch(() => null);
      if (response && (response.status < 500 || ++faults === TRIES_AT_A_FAULT)) {
        return this.answer(response);
      }
      this.showProgress("The connection is lost. Brixel keeps trying, and will carry on from here.");
      await new Promise((go) => setTimeout(go, Math.min(250 * 2 ** tries, LONGEST_PAUSE_MS)));
    }
  }

  async answer(response) {
    const carryOn = "Reload the page and choose the same files to carry on.";
    if (response.redirected) throw new Refusal(`You have been signed out. ${carryOn}`);
    const answer = await response.json().catch(() => {
      throw new Refusal(`The server answered with error ${response.status}. ${carryOn}`);
    });
    if (answer.errors) throw new Refusal(...answer.errors);
    return answer;
  }

  setBusy(isBusy) {
    this.isBusy = isBusy;
    for (const button of this.form.querySelectorAll("button")) button.disabled = isBusy;
  }

  showProgress(text, share) {
    this.status.hidden = false;
    this.status.querySelector("span").textContent = text;
    if (share !== undefined) this.status.querySelector("progress").value = share;
  }

  showErrors(causes) {
    const notices = causes.map((textContent) =>
      Object.assign(document.createElement("div"), { className: "notice error", textContent }),
    );
    this.form.querySelector("[data-errors]").replaceChildren(...notices);
  }
}

for (const form of document.querySelectorAll("form[data-upload]")) new Uploader(form);
