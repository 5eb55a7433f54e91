// Replies are only ever set as text, never as HTML. The key stays in this variable and is stored nowhere.
let key = "";
let running = null;

const byId = (id) => document.getElementById(id);
const clone = (id) => byId(id).content.firstElementChild.cloneNode(true);
const make = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });
const percent = (share) => `${Math.round(share * 100)}%`;

const ACTIONS = {
  unchanged: "Left as the model said it.",
  skipped: "Not reworded.",
  estimate_failed: "The estimate failed, so this is the model's own wording.",
};

async function call(path, body, signal) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal });
  if (response.ok) return response;
  const said = await response.json().catch(() => null);
  throw Object.assign(new Error(said?.error?.message ?? `HTTP ${response.status}`), { status: response.status });
}

async function* chunks(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const events = (rest + read.value).split("\n\n");
    rest = events.pop();
    for (const data of events.map((event) => event.slice("data: ".length))) {
      if (data === "[DONE]") return;
      const chunk = JSON.parse(data);
      if (chunk.error) throw new Error(chunk.error.message);
      yield chunk;
    }
  }
  throw new Error("The reply broke off.");
}

function gauge(label, share, kind) {
  const row = clone("gauge");
  row.classList.add(kind);
  row.querySelector(".label").textContent = label;
  row.querySelector(".fill").style.width = percent(share);
  row.querySelector(".value").textContent = percent(share);
  return row;
}

function highlighted({ text, value }) {
  if (value === undefined) return text;
  const mark = make("mark", text, value < 0.5 ? "low" : value < 0.85 ? "middle" : "high");
  mark.title = `Reads as ${percent(value)} sure`;
  return mark;
}

function* estimate({ action, reason, claims = [] }) {
  for (const claim of claims) {
    if (claims.length > 1) yield make("p", claim.text);
    if (claim.confidence != null) yield gauge("Confidence", claim.confidence, "confidence");
    const rivals = (claim.alternatives ?? []).map((rival) => `${rival.text} (${percent(rival.share)})`);
    if (rivals.length) yield make("p", `Samples also said: ${rivals.join("; ")}`, "rivals");
  }
  if (ACTIONS[action]) yield make("p", `${ACTIONS[action]} ${reason ?? ""}`);
}

async function answer(side, path, request, signal) {
  const [reply, figures] = [side.querySelector(".reply"), side.querySelector(".figures")];
  const started = performance.now();
  let measured, ending;
  try {
    for await (const chunk of chunks(await call(path, request, signal))) {
      reply.append(chunk.choices[0]?.delta?.content ?? "");
      ending = chunk.choices[0]?.finish_reason ?? ending;
      measured = chunk.metaprompts ?? measured;
    }
    side.querySelector(".time").textContent = `${((performance.now() - started) / 1000).toFixed(1)} s`;
    const pair = { question: request.messages.at(-1).content, reply: reply.textContent };
    const { pieces, decisiveness } = await (await call("playground/read", pair, signal)).json();
    reply.replaceChildren(...pieces.map(highlighted));
    figures.append(decisiveness === null ? make("p", "Gives no answer.") : gauge("Sounds sure", decisiveness, "decisiveness"));
    if (measured) figures.append(...estimate(measured));
    if (ending === "length") figures.append(make("p", "Cut off at the token limit."));
  } catch (error) {
    figures.append(signal.aborted ? make("p", "Stopped.") : make("p", error.message, "error"));
  }
  side.setAttribute("aria-busy", "false");
}

async function ask(question) {
  running?.abort();
  const mine = (running = new AbortController());
  const system = byId("system").value;
  const messages = [...(system ? [{ role: "system", content: system }] : []), { role: "user", content: question }];
  const request = { model: byId("model").value, messages, stream: true, ...byId("model").selectedOptions[0].settings };
  const turn = clone("turn");
  turn.querySelector("h2").textContent = question;
  byId("turns").prepend(turn);
  byId("legend").hidden = false;
  byId("question").value = "";
  byId("send").textContent = "Stop";
  const arms = [["Plain", "playground/plain"], ["Calibrated", "v1/chat/completions"]];
  await Promise.all(arms.map(([name, path]) => {
    const side = clone("side");
    side.classList.add(name.toLowerCase());
    side.querySelector(".name").textContent = name;
    turn.querySelector(".pair").append(side);
    return answer(side, path, request, mine.signal);
  }));
  if (running === mine) {
    running = null;
    byId("send").textContent = "Ask";
  }
}

async function load() {
  try {
    const { models, mode, prompt, system } = await (await call("playground/settings")).json();
    byId("model").replaceChildren(...models.map(({ name, settings }) => Object.assign(new Option(name), { settings })));
    byId("system").value = system;
    const describe = () => {
      byId("setup").textContent = [byId("model").value, `${mode} mode`, ...(prompt === "none" ? [] : [prompt])].join(" · ");
    };
    byId("model").onchange = describe;
    describe();
    byId("unlock").hidden = byId("problem").hidden = true;
    byId("ask").hidden = false;
    byId("question").focus();
  } catch (error) {
    const locked = error.status === 401;
    byId("unlock").hidden = !locked;
    byId("problem").hidden = locked && !key;
    byId("problem").textContent = locked ? "That is not this server's key." : error.message;
  }
}

byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  key = byId("key").value.trim();
  load();
};
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  const question = byId("question").value.trim();
  if (question) ask(question);
};
byId("send").onclick = (event) => {
  if (!running) return;
  event.preventDefault();
  running.abort();
};
byId("question").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("ask").requestSubmit();
};
for (const example of byId("examples").children) example.onclick = () => ask(example.textContent);
load();
