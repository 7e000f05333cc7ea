// The server draws each tab. This keeps it current, and sends the decisions.
import { $, download, forgetToken, request } from "./console.js";

const view = $("#view");
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

function showTimes() {
  for (const time of view.querySelectorAll("time")) {
    const then = new Date(time.dateTime);
    const seconds = (then - Date.now()) / 1000;
    const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, size]) => Math.abs(seconds) >= size) ?? [];
    time.textContent = unit ? relative.format(Math.round(seconds / size), unit) : seconds > 5 ? "in under a minute" : "just now";
    time.title = then.toLocaleString();
  }
}

// show keeps what the reader has opened, scrolled and focused.
function show(html) {
  const opened = [...view.querySelectorAll("details[open]")].map((details) => details.id);
  const scrolled = [...view.querySelectorAll(".scroll[id]")].map((table) => [table.id, table.scrollLeft]);
  const focused = view.contains(document.activeElement) && document.activeElement.id;
  view.innerHTML = html;
  for (const id of opened) document.getElementById(id)?.closest("details")?.setAttribute("open", "");
  for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo(left, 0);
  if (focused) (document.getElementById(focused) ?? view).focus({ preventScroll: true });
  showTimes();

  const pending = Number($("#heading").dataset.pending);
  const title = `${pending ? `(${pending}) ` : ""}Thymus Patrol`;
  if (document.title !== title) $("#said").textContent = `${pending} to decide`;
  document.title = title;
  $("#sign-out").hidden = false;
}

function showLost(error) {
  $("#lost").hidden = !error;
  $("#lost span").textContent = error instanceof TypeError || error?.name === "TimeoutError" ? "Patrol does not answer." : error?.message;
  view.classList.toggle("stale", Boolean(error));
}

let following;

async function follow() {
  following?.abort();
  const { signal } = (following = new AbortController());
  const [, tab = "inbox", before = ""] = location.hash.match(/^#(inbox|findings|services|ledger)(?:\?before=(\d+))?$/) ?? [];
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${tab}` ? "page" : null;
  for (let seen = ""; !signal.aborted; ) {
    try {
      // The server answers within 25 s, so a longer silence is a dead connection.
      const response = await request(`view/${tab}?before=${before}&seen=${seen}`, { signal, patience: 40_000 });
      if (response.status !== 204) {
        seen = response.headers.get("Thymus-Version");
        show(await response.text());
      }
      showLost();
      await new Promise((resolve) => setTimeout(resolve, 150));
    } catch (error) {
      if (signal.aborted) return;
      showLost(error);
      seen = "";
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}

// ask confirms in a dialog, so that a page that moves under the pointer decides nothing.
function ask(button) {
  const { post, hash, lasts, ask: question, then } = button.dataset;
  const dialog = $("dialog"), form = $("form", dialog), id = button.id;
  form.reset();
  $("#question").textContent = question;
  $("#consequence").textContent = then;
  $("#confirm").textContent = button.textContent;
  $("#lasting").hidden = lasts === undefined;
  $(".problem", form).textContent = "";
  form.onsubmit = async (event) => {
    event.preventDefault();
    $("#confirm").disabled = true;
    try {
      await request(`api/${post}`, { body: { plan_hash: hash, reason: form.reason.value, minutes: Number(form.minutes.value) } });
      dialog.close();
    } catch (error) {
      $(".problem", form).textContent = error.message;
    }
    $("#confirm").disabled = false;
  };
  dialog.onclose = () => (document.getElementById(id) ?? view).focus({ preventScroll: true });
  dialog.showModal();
}

view.addEventListener("click", async ({ target }) => {
  if (target.dataset.post) ask(target);
  if (target.id === "export") await request("api/ledger").then(async (all) => download("ledger.jsonl", await all.blob())).catch(showLost);
});
$("#cancel").addEventListener("click", () => $("dialog").close());
$("#sign-out").addEventListener("click", () => {
  forgetToken();
  location.reload();
});
addEventListener("hashchange", follow);
setInterval(showTimes, 10_000);
follow();
