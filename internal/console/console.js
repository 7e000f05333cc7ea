// What Thymus's live pages share: the theme, the token, and requests that bear it.

export const $ = (selector, within = document) => within.querySelector(selector);

const root = document.documentElement;
if (localStorage.theme) root.dataset.theme = localStorage.theme;
$("#theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
});

// The token is in a header and never a cookie, so no other site or port can have a browser send it.
const storedToken = () => sessionStorage.token ?? localStorage.token;

export function forgetToken() {
  sessionStorage.removeItem("token");
  localStorage.removeItem("token");
}

function askForToken(problem) {
  const form = $("#sign-in");
  $(".problem", form).textContent = problem;
  $("dialog")?.close();
  [form.hidden, $("#page").hidden] = [false, true];
  form.token.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      (form.remember.checked ? localStorage : sessionStorage).token = form.token.value.replace(/[^ -~]/g, "").trim();
      form.reset();
      [form.hidden, $("#page").hidden] = [true, false];
      resolve();
    };
  });
}

let asking;

// request asks for a token for as long as the server wants another, and throws what the server says of any other failure.
export async function request(path, { body, signal, patience = 60_000 } = {}) {
  for (;;) {
    const token = storedToken();
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const post = body && { method: "POST", body: JSON.stringify(body), headers: { ...headers, "Content-Type": "application/json" } };
    const limits = [AbortSignal.timeout(patience), signal].filter(Boolean);
    const response = await fetch(path, { headers, signal: AbortSignal.any(limits), ...post });
    if (response.ok) return response;
    if (response.status !== 401) {
      const said = await response.json().catch(() => ({}));
      throw new Error(said.error ?? said.detail ?? `The server answered ${response.status}.`);
    }
    forgetToken();
    await (asking ??= askForToken(token ? "That token is wrong, or has been revoked." : ""));
    asking = undefined;
  }
}

export function download(name, blob) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
