// Draws one frame of a recording. All text goes in as text, since a recording may come from anywhere.
import { $ } from "./console.js";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const words = (name) => String(name).replace(/^dept-/, "").replaceAll("_", " ");
const percent = (share) => `${Math.round(100 * share)}%`;
const at = ({ x, y }) => `translate(${x} ${y})`;
const WIDTH = 600, HEIGHT = 340;

function hostTone(host) {
  if (host.isolated) return "info";
  if (host.compromised) return "bad";
  return host.alerts > 0 || host.health < 0.9 ? "warn" : "good";
}

// layOutHosts gives each tier a band, with as many rows as it needs.
function layOutHosts(hosts) {
  const order = ["dmz", "web", "app", "data", "management"], perRow = 12;
  const tiers = [...Map.groupBy(hosts, (host) => host.tier)].sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  const rowHeight = Math.max(46, HEIGHT / tiers.reduce((rows, [, members]) => rows + Math.ceil(members.length / perRow), 0));
  const places = new Map(), bands = [];
  let top = 0;
  for (const [tier, members] of tiers) {
    const rows = Math.ceil(members.length / perRow), columns = Math.ceil(members.length / rows);
    members.forEach((host, i) => places.set(host, { x: 70 + ((i % columns) + 0.5) * (WIDTH - 80) / columns, y: top + (Math.floor(i / columns) + 0.5) * rowHeight }));
    bands.push(svg("rect", { class: "band", y: top + 3, width: WIDTH, height: rows * rowHeight - 6, rx: 8 }), svg("text", { class: "faint left", x: 8, y: top + 15 }, tier));
    top += rows * rowHeight;
  }
  return { places, bands, height: top };
}

export function drawNetwork({ observation, truth }, showTruth, chosen) {
  const hosts = observation.visible_nodes, { places, bands, height } = layOutHosts(hosts);
  const held = new Map(showTruth ? truth.intrusions?.map((intrusion) => [intrusion.host, intrusion.vector]) : []);
  const links = hosts.flatMap((host) => host.links.map((index) => {
    const from = places.get(host), to = places.get(hosts[index]);
    const isHot = host.id === chosen || (host.compromised && !host.isolated);
    const bend = from.y === to.y ? from.y - 34 : (from.y + to.y) / 2;
    return svg("path", { class: `link ${isHot ? `hot ${hostTone(host)}` : ""}`, d: `M${from.x} ${from.y}C${from.x} ${bend} ${to.x} ${bend} ${to.x} ${to.y}` });
  }));
  const nodes = hosts.map((host, i) => svg("g", { class: `node ${hostTone(host)} ${host.id === chosen ? "chosen" : ""}`, transform: at(places.get(host)), "data-id": host.id },
    svg("title", {}, [`${host.id} (${host.name})`, `owner ${words(host.owner)}`, `health ${percent(host.health)}`, host.attack_vector, ...host.flags, held.has(host.id) && `in truth: ${held.get(host.id)}`].filter(Boolean).join("\n")),
    held.has(host.id) && svg("circle", { class: "halo", r: 22 }),
    svg("circle", { class: "body", r: 13 }),
    svg("circle", { class: "health", r: 16.5, pathLength: 1, "stroke-dasharray": `${Number(host.health)} 1` }),
    svg("text", { class: "name" }, i)));
  $("#network").setAttribute("viewBox", `0 0 ${WIDTH} ${height}`);
  $("#network").replaceChildren(...bands, ...links, ...nodes);
}

// onTheWay is where a request is, from 0 at its start to 1 at its approver.
function onTheWay(stops, progress) {
  const leg = Math.min(Math.floor(progress * (stops.length - 1)), stops.length - 2), part = progress * (stops.length - 1) - leg;
  const [from, to] = stops.slice(leg);
  return { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
}

const travelling = new Map(); // by the request's id

function travel(token, progress) {
  const ease = (step) => onTheWay(token.stops, token.progress + (progress - token.progress) * step / 12);
  const path = Array.from({ length: 13 }, (_, step) => ease(step)).map(({ x, y }) => ({ translate: `${x}px ${y}px` }));
  token.progress = progress;
  return token.element.animate(path, { duration: matchMedia("(prefers-reduced-motion)").matches ? 0 : 600, fill: "forwards" });
}

function drawRequests(observation, places, isNextFrame) {
  const open = observation.pending_approvals;
  for (const [id, token] of travelling) {
    if (isNextFrame && open.some((request) => request.id === id)) continue;
    travelling.delete(id);
    if (isNextFrame) travel(token, 1).onfinish = () => token.element.remove();
    else token.element.remove();
  }
  open.forEach((request, i) => {
    const token = travelling.get(request.id) ?? { element: $("#requests").appendChild(svg("g", {})), progress: 0 };
    const route = [...request.approval_path, request.approver].filter((id, n, all) => id !== all[n - 1]);
    token.stops = (route.length > 1 ? route : [route[0], route[0]]).map((id) => places.get(id) ?? places.get(request.requester));
    const isApproved = request.resolved_at !== null;
    token.element.setAttribute("class", `request ${isApproved ? "good" : "warn"}`);
    const progress = isApproved ? 1 : Math.min(1, (observation.sim_time - request.submitted_at) / Math.max(1, request.expected_at - request.submitted_at));
    const y = (progress === 1 ? 21 : 0) + 15 * (i % 3), x = progress === 1 ? -50 : 0;
    token.element.replaceChildren(svg("circle", { r: 7, cx: x, cy: y }), svg("text", { class: "tag left", x: x + 11, y: y + (progress === 1 ? 7 : 0) }, words(request.action_name)));
    travelling.set(request.id, token);
    travel(token, progress);
  });
}

export function drawOrganisation({ observation, truth }, showTruth, chosen, isNextFrame) {
  const departments = observation.org_nodes.filter((department) => department.active);
  const scale = Math.max(1, departments.length / 9), width = WIDTH * scale, height = HEIGHT * scale;
  const places = new Map(departments.map((department, i) => {
    const angle = 2 * Math.PI * (i - 1) / departments.length - Math.PI / 2;
    return [department.id, { x: width / 2 + (width / 2 - 75) * Math.cos(angle), y: height / 2 + (height / 2 - 48) * Math.sin(angle) }];
  }));
  const channels = departments.flatMap((department) => Object.keys(department.channels).filter((other) => other > department.id && places.has(other)).map((other) => {
    const from = places.get(department.id), to = places.get(other);
    return svg("path", { class: "link channel", d: `M${from.x} ${from.y}L${to.x} ${to.y}` });
  }));
  const nodes = departments.map((department) => {
    const about = (all) => (all ?? []).filter((item) => item.department === department.id).map((item) => words(item.flaw)).join(", ");
    const flaws = showTruth && about(truth.flaws), leads = about(observation.belief_map);
    return svg("g", { class: `node ${department.id === chosen ? "chosen" : ""}`, transform: at(places.get(department.id)), "data-id": department.id },
      svg("title", {}, [department.name, `approves ${department.approval_authority.map(words).join(", ") || "nothing"}`, ...department.flags].join("\n")),
      flaws && svg("rect", { class: "halo", x: -66, y: -25, width: 132, height: 50, rx: 12 }),
      svg("rect", { class: "body", x: -61, y: -20, width: 122, height: 40, rx: 8 }),
      svg("text", { class: "name", y: -7 }, words(department.id).slice(0, 18)),
      svg("text", { class: "faint", y: 9 }, `trust ${percent(department.trust_score)} · $${department.budget}`),
      (flaws || leads) && svg("text", { class: `tag ${flaws ? "secret" : "info"}`, y: places.get(department.id).y > height / 2 ? 35 : -34 }, flaws || `${leads}?`));
  });
  $("#organisation").setAttribute("viewBox", `0 0 ${width} ${height}`);
  $("#chart").replaceChildren(...channels, ...nodes);
  drawRequests(observation, places, isNextFrame);
}

export const total = (frame) => Object.values(frame.reward_tracks).reduce((sum, track) => sum + track, 0);

// drawReward stacks the tracks. The last frame also holds the reward of the time that was left, so it is drawn at the horizon.
export function drawReward(frames) {
  const last = frames.at(-1), names = Object.keys(last.reward_tracks);
  const timeOf = (frame) => (frame.metrics ? frame.observation.horizon : frame.observation.sim_time);
  const end = Math.max(10, Math.ceil(timeOf(last) / 10) * 10), top = Math.max(0.02, Math.ceil(50 * total(last)) / 50);
  const x = (frame) => 36 + 556 * timeOf(frame) / end, y = (reward) => 168 - 160 * reward / top;
  const edge = (count) => frames.map((frame) => `${x(frame)} ${y(names.slice(0, count).reduce((sum, name) => sum + frame.reward_tracks[name], 0))}`);
  $("#reward").replaceChildren(
    ...[0, top / 2, top].flatMap((reward) => [svg("path", { class: "rule", d: `M36 ${y(reward)}H592` }), svg("text", { class: "faint", x: 14, y: y(reward) }, reward.toFixed(2))]),
    ...[0, 0.5, 1].map((part) => svg("text", { class: "faint", x: 36 + 550 * part, y: 182 }, `${part ? "" : "time "}${end * part}`)),
    ...names.map((_, i) => svg("path", { class: `area track${i}`, d: `M${[...edge(i + 1), ...edge(i).reverse()].join("L")}Z` })));
  $("#tracks").replaceChildren(...names.map((name, i) => html("span", { class: `dot track${i}` }, `${words(name)} ${last.reward_tracks[name].toFixed(3)}`)));
}

export function drawStory(frame, showTruth) {
  const { observation: o, action, truth } = frame, list = (items) => html("ul", {}, items.map((item) => html("li", {}, item)));
  const move = action && [action.tactical_action ?? action.strategic_action ?? action.diagnostic_action ?? "wait", action.target, action.secondary_target];
  const figures = { time: `${o.sim_time} of ${o.horizon}`, phase: o.current_phase, threat: percent(o.threat_level), downtime: o.system_downtime, reward: total(frame).toFixed(3) };
  $("#figures").replaceChildren(...Object.entries(figures).map(([name, value]) => html("div", { class: "card" }, html("b", {}, String(value)), name)));
  $("#story").replaceChildren(html("div", {},
    move && html("p", {}, html("b", {}, words(move[0])), " ", move.slice(1).filter(Boolean).join(", ")),
    frame.reasoning && html("p", { class: "quiet" }, frame.reasoning),
    html("p", { class: o.action_success === false ? "problem" : "" }, o.action_result || "The episode begins."),
    list([...o.alerts, ...o.pending_approvals.map((r) => `${words(r.action_name)} on ${r.target}: ${r.status}, with ${words(r.approver)}`)])));
  $("#secrets").replaceChildren(showTruth ? list([
    ...(truth.flaws ?? []).map(({ flaw, department }) => `In truth, ${words(department)} has the flaw ${words(flaw)}`),
    ...(truth.intrusions ?? []).map(({ host, vector }) => `In truth, ${words(vector)} holds ${host}`),
    `In truth, the directive is ${words(truth.directive)}, and the weak hosts are ${truth.weak?.join(", ") ?? "none"}`,
  ]) : "");
  $("#text").textContent = frame.text;
}
