// Plays an episode, or steps through a recording. An episode in play is a recording that is still growing.
import { $, download, request } from "./console.js";
import { drawNetwork, drawOrganisation, drawReward, drawStory, html, total, words } from "./draw.js";

const FORMAT = "thymus.episode/v1", MAX_FILE_MIB = 200;
const setup = $("#setup"), move = $("#move");
const [NO_TARGET, HOST, , TWO_DEPARTMENTS] = [0, 1, 2, 3];

let choices, timer;
let episode; // its frames, the one that is shown, its source once it has ended, and what was asked for while a person plays

const isOver = () => Boolean(episode.frames.at(-1).metrics);
const chosenKind = () => choices.kinds.find((kind) => kind.name === move.kind.value);

// offer keeps the present choice where it is still among the values.
function offer(select, values, name = String) {
  const before = select.value;
  select.replaceChildren(...values.map((value) => html("option", { value }, name(value))));
  if (values.map(String).includes(before)) select.value = before;
  select.closest("label").hidden = values.length === 0;
}

function offerMoves() {
  const { visible_nodes: hosts, org_nodes } = episode.frames.at(-1).observation, kind = chosenKind();
  const departments = org_nodes.filter((department) => department.active).map((department) => department.id);
  offer(move.first, kind.target === NO_TARGET ? [] : kind.target === HOST ? hosts.map((host) => host.id) : departments);
  offer(move.second, kind.target === TWO_DEPARTMENTS ? departments : []);
  offer(move.parameter, {
    steps: [10, 1, 3, 30], organizational_flaw: choices.flaws, new_authorities: choices.kinds.filter((k) => k.approval).map((k) => k.name),
    port_number: hosts.find((host) => host.id === move.first.value)?.ports.map((port) => port.port_number),
  }[kind.parameter] ?? [], words);
  $("#parameter").textContent = words(kind.parameter);
  $("#help").textContent = `${words(kind.name)}: ${kind.help}.${kind.approval ? " It is a request, which a department must approve." : ""}`;
}

function show(n) {
  const last = episode.frames.length - 1, before = episode.shown;
  episode.shown = n = Math.max(0, Math.min(n, last));
  const frame = episode.frames[n], mayMove = !isOver() && n === last;
  episode.hasEnded ||= Boolean(frame.metrics);
  $("#truth").disabled = !episode.hasEnded;
  $("#truth").checked &&= episode.hasEnded;
  Object.assign($("#scrub"), { max: last, value: n });
  $("#position").textContent = `Move ${n} of ${last}`;
  move.hidden = isOver();
  $("#act").disabled = !mayMove;
  if (!isOver()) offerMoves();

  const showTruth = $("#truth").checked, chosen = mayMove && move.first.value;
  drawNetwork(frame, showTruth, chosen);
  drawOrganisation(frame, showTruth, chosen, n === before + 1 || n === before);
  drawReward(episode.frames.slice(0, n + 1));
  drawStory(frame, showTruth);
  if (n === last) run(false);
}

function showEnding() {
  const frame = episode.frames.at(-1), { metrics } = frame;
  $("#ending").hidden = !episode.hasEnded;
  if (episode.hasEnded) {
    $("#ending").replaceChildren(html("b", {}, `The episode is over: ${words(frame.ending)}.`), ` Played by ${episode.player}, for a reward of ${total(frame).toFixed(3)}, with ` +
      `${Math.round(100 * metrics.threats_contained_ratio)}% of attacks contained. Turn on the hidden truth, and scrub back to see what was really going on.`);
  }
}

function go(n) {
  show(n);
  showEnding();
}

function run(running) {
  clearInterval(timer);
  timer = running ? setInterval(() => go(episode.shown + 1), 900) : undefined;
  $("#run").textContent = running ? "Pause" : "Play";
}

function parse(source) {
  let header, frames;
  try {
    [header, ...frames] = source.split("\n").filter((line) => line.trim()).map((line) => JSON.parse(line));
  } catch {
    throw new Error("That is not an episode recording, or it is damaged. Make one with: thymus record");
  }
  if (header?.format !== FORMAT || !frames.every((frame) => frame?.observation) || frames.length === 0) {
    throw new Error(`That is not a recording in the format ${FORMAT}. Make one with: thymus record`);
  }
  return { player: header.player, frames, source };
}

async function fetchEpisode(asked) {
  return parse(await (await request("episode", { body: asked })).text());
}

function begin(next) {
  episode = next;
  [$("#episode").hidden, $("#welcome").hidden, $("#save").hidden] = [false, true, !isOver()];
  go(0);
  run(isOver());
}

async function play(more) {
  const asked = { ...episode.asked, ...more }, answer = await fetchEpisode(asked);
  if (answer.frames.at(-1).metrics) Object.assign(episode, answer);
  else episode.frames.push(answer.frames.at(-1));
  episode.asked = asked;
  $("#save").hidden = !isOver();
  go(episode.frames.length - 1);
}

function chosenAction() {
  const { name, type, parameter } = chosenKind(), value = move.parameter.value;
  const typed = { steps: Number(value), port_number: Number(value), new_authorities: [value] }[parameter] ?? value;
  return {
    action_type: type, [`${type}_action`]: name, target: move.first.value || undefined, secondary_target: move.second.value || undefined,
    parameters: parameter ? { [parameter]: typed } : undefined,
  };
}

// choose aims the next move at what was clicked.
function choose({ target }) {
  const id = target.closest(".node")?.dataset.id;
  if (!id || isOver()) return;
  if (![...move.first.options].some((option) => option.value === id)) move.kind.value = id.startsWith("dept-") ? "correlate_failure" : "scan_logs";
  offerMoves();
  move.first.value = id;
  show(episode.shown);
}

// attempt does one thing at a time, so that a double click is one move, and shows what goes wrong.
let isBusy = false;
async function attempt(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    await work();
    $("#problem").hidden = true;
  } catch (error) {
    run(false);
    Object.assign($("#problem"), { hidden: false, textContent: error.message });
  }
  isBusy = false;
}

function on(element, type, handle) {
  element.addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    attempt(() => handle(event));
  });
}

on(setup, "submit", async () => {
  const asked = { seed: BigInt(setup.seed.value).toString(), level: Number(setup.level.value), family: setup.family.value, world: setup.world.value, player: setup.player.value, actions: [] };
  begin({ ...(await fetchEpisode(asked)), asked });
});
on(setup.world, "change", () => (setup.level.value = choices.worlds.find((world) => world.name === setup.world.value)?.level ?? 1));
on($("#open"), "click", () => $("#file").click());
on($("#file"), "change", async ({ target }) => {
  const [file] = target.files;
  if (file.size > MAX_FILE_MIB << 20) throw new Error(`That file is over the limit of ${MAX_FILE_MIB} MiB.`);
  const opened = parse(await file.text().finally(() => (target.value = "")));
  if (!opened.frames.at(-1).metrics) throw new Error("That recording is cut short.");
  begin(opened);
});
on($("#save"), "click", () => download("episode.jsonl", new Blob([episode.source])));
on(move, "submit", () => play({ actions: [...episode.asked.actions, chosenAction()] }));
on(move, "change", () => show(episode.shown));
on($("#give-up"), "click", () => play({ give_up: true }));
on($("#truth"), "change", () => show(episode.shown));
on($("#run"), "click", () => {
  if (!timer && episode.shown === episode.frames.length - 1) go(0);
  run(!timer);
});
for (const [id, type, to] of [["#scrub", "input", () => $("#scrub").valueAsNumber], ["#back", "click", () => episode.shown - 1], ["#forward", "click", () => episode.shown + 1]]) {
  on($(id), type, () => {
    run(false);
    go(to());
  });
}
for (const drawing of [$("#network"), $("#organisation")]) on(drawing, "click", choose);

attempt(async () => {
  choices = await (await request("choices", { body: {} })).json();
  offer(setup.level, Array.from({ length: choices.levels }, (_, i) => i + 1));
  offer(setup.family, choices.families, words);
  setup.player.append(...choices.players.map((name) => html("option", {}, name)));
  setup.world.append(...choices.worlds.map(({ name }) => html("option", {}, name)));
  $("#world").hidden = choices.worlds.length === 0;
  for (const [type, kinds] of Map.groupBy(choices.kinds, (kind) => kind.type)) {
    move.kind.append(html("optgroup", { label: type }, kinds.map((kind) => html("option", { value: kind.name }, words(kind.name) + (kind.approval ? " *" : "")))));
  }
});
