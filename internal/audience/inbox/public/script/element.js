const sheet = new CSSStyleSheet();
sheet.replaceSync(style);

const icons = {
  bell: "M12 3.5a6 6 0 0 0-6 6v3.6L4.3 16.3a.8.8 0 0 0 .7 1.2h14a.8.8 0 0 0 .7-1.2L18 13.1V9.5a6 6 0 0 0-6-6ZM10 20.5h4",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "m6 6 12 12M18 6 6 18",
  alert: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18Zm0 4.5V13m0 3.4v.1",
};

// h builds an element. A string child stays text, whatever it holds.
function h(tag, attributes, ...children) {
  const element = /^(svg|path)$/.test(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

const icon = (name) => h("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: icons[name] }));

function label(element, text) {
  element.title = text;
  element.setAttribute("aria-label", text);
}

// write leaves alone what has not changed, which a screen reader would say again.
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

// webAddress is an address made absolute, if it is http(s) or relative.
function webAddress(text) {
  if (typeof text !== "string" || !text || !URL.canParse(text, document.baseURI)) return undefined;
  const url = new URL(text, document.baseURI);
  return /^https?:$/.test(url.protocol) ? url.href : undefined;
}

// holderOf tells a renewed token from one that is somebody else's.
function holderOf(token) {
  try {
    const { uid, sub } = JSON.parse(atob(token.split(".")[0].replaceAll("-", "+").replaceAll("_", "/")));
    return `${uid} ${sub}`;
  } catch {
    return token;
  }
}

class PabalInbox extends HTMLElement {
  static observedAttributes = ["token", "lang"];

  #client;
  #attached;
  #renewal;
  #toldUnread;
  #failed = false;
  #rows = new Map();

  #badge = h("span", { part: "badge", "aria-hidden": "true" });
  #bell = h("button", { part: "bell", type: "button", popovertarget: "panel", "aria-haspopup": "dialog" }, icon("bell"), this.#badge);
  #title = h("h2", { id: "title" });
  #markAll = h("button", { class: "mark-all text", type: "button", click: () => this.#markAllRead() });
  #close = h("button", { class: "close", type: "button", popovertarget: "panel", popovertargetaction: "hide" }, icon("close"));
  #notice = h("p", { class: "notice", role: "status" });
  #list = h("ul", { role: "list" });
  #older = h("button", { class: "older text", type: "button", click: () => this.#attempt(this.#client.loadOlder()) });
  #blank = h("div", { class: "blank" });
  #panel = h("div", {
    id: "panel", part: "panel", popover: "", role: "dialog", "aria-labelledby": "title", tabindex: "-1", autofocus: "",
    beforetoggle: (event) => (event.newState === "open" ? this.#place() : this.#returnFocus()),
    toggle: () => this.#render(), keydown: (event) => this.#moveFocus(event),
  }, h("header", {}, this.#title, this.#markAll, this.#close), this.#notice, h("div", { class: "scroller" }, this.#list, this.#older, this.#blank));
  #announcer = h("span", { class: "unseen", "aria-live": "polite" });

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#bell, this.#panel, this.#announcer);
    this.#forget();
  }

  get token() { return this.getAttribute("token") ?? ""; }
  set token(token) { this.setAttribute("token", token ?? ""); }
  get unread() { return this.#client.unread; }

  connectedCallback() {
    // A token that was set before this script ran hides the accessor.
    if (Object.hasOwn(this, "token")) {
      const { token } = this;
      delete this.token;
      this.token = token;
    }
    this.#attached = new AbortController();
    const { signal } = this.#attached;
    document.addEventListener("visibilitychange", () => this.#connect(), { signal });
    for (const name of ["online", "offline"]) window.addEventListener(name, () => this.#connect(), { signal });
    for (const name of ["resize", "scroll"]) window.addEventListener(name, () => this.#isOpen && this.#place(), { signal, capture: true, passive: true });
    const clock = setInterval(() => this.#isOpen && this.#render(), 30_000);
    signal.addEventListener("abort", () => clearInterval(clock));
    // The script that adds the element may be about to set getToken.
    queueMicrotask(() => this.#connect());
  }

  disconnectedCallback() {
    this.#attached.abort();
    this.#client.stop();
  }

  attributeChangedCallback(name, before, now) {
    if (name === "lang" || before === now) return this.#render();
    if (holderOf(before) !== holderOf(now)) this.#forget();
    else if (this.#client.status !== "unauthorized") return;
    if (this.#attached) this.#connect();
  }

  get #isOpen() { return this.#panel.matches(":popover-open"); }
  get #language() { return /^ko\b/i.test(this.closest("[lang]")?.lang || navigator.language) ? "ko" : "en"; }

  #emit(name, detail, cancelable = false) {
    return this.dispatchEvent(new CustomEvent(`pabal-${name}`, { detail, cancelable, bubbles: true, composed: true }));
  }

  // forget drops all that the last token showed.
  #forget() {
    this.#client?.stop();
    this.#rows.clear();
    this.#list.replaceChildren();
    write(this.#announcer, "");
    const client = (this.#client = new Client({
      token: () => this.token,
      renew: async () => (await (this.#renewal ??= this.#renew().finally(() => (this.#renewal = undefined)))) && client === this.#client,
      changed: () => this.#render(),
      arrived: (item) => {
        write(this.#announcer, texts[this.#language].arrived(item.subject || item.body));
        this.#emit("item", { item });
      },
    }));
  }

  async #renew() {
    const before = this.token;
    if (before) this.#emit("token-expired");
    if (this.getToken) this.token = await this.getToken();
    return Boolean(this.token) && this.token !== before;
  }

  // A hidden tab gives up its stream, since a browser opens only six connections to an HTTP/1.1 host.
  #connect() {
    if (this.isConnected && !document.hidden) this.#client.start();
    else this.#client.stop();
    this.#render();
  }

  async #attempt(work) {
    this.#failed = await work.then(() => false, () => true);
    this.#render();
    if (this.#failed) setTimeout(() => this.#attempt(Promise.resolve()), 5000);
    // The button that was pressed may be gone.
    if (this.#isOpen && !this.shadowRoot.activeElement?.checkVisibility()) this.#panel.focus({ preventScroll: true });
  }

  #markAllRead() {
    this.#panel.focus({ preventScroll: true }); // The stream may hide the button before the answer comes.
    this.#attempt(this.#client.markAllRead());
  }

  // place hangs the panel from the bell, on the side that has room.
  #place() {
    const bell = this.#bell.getBoundingClientRect();
    const upward = bell.top > innerHeight * 0.6;
    this.#panel.classList.toggle("upward", upward);
    this.#panel.style.setProperty("--offset", `${upward ? innerHeight - bell.top : bell.bottom}px`);
    this.#panel.style.setProperty("--bell-left", `${bell.left}px`);
    this.#panel.style.setProperty("--bell-right", `${bell.right}px`);
    this.#panel.classList.toggle("rightward", bell.left < innerWidth / 2);
  }

  // A popover does this by itself, but not within a shadow root.
  #returnFocus() {
    if (this.#panel.contains(this.shadowRoot.activeElement)) this.#bell.focus();
  }

  #moveFocus(event) {
    const stops = [...this.#list.querySelectorAll(".item")];
    const at = stops.indexOf(this.shadowRoot.activeElement?.closest("li")?.firstChild);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: stops.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    stops[to]?.focus();
  }

  #follow(item, event) {
    if (!this.#client.isRead(item)) this.#attempt(this.#client.markRead(item));
    const receipt = webAddress(item.data?.receiptURL);
    if (receipt) {
      fetch(receipt, { method: "POST", body: JSON.stringify({ event: "clicked" }), credentials: "omit", keepalive: true }).catch(() => {});
    }
    if (!this.#emit("click", { item }, true)) event.preventDefault();
    if (event.currentTarget.href && !(event.button || event.ctrlKey || event.metaKey)) this.#panel.hidePopover();
  }

  #newRow(item) {
    const href = webAddress(item.url);
    const link = h(href ? "a" : "button", {
      class: "item", href, type: href ? undefined : "button",
      click: (event) => this.#follow(item, event), auxclick: (event) => event.button === 1 && href && this.#follow(item, event),
    },
    h("span", { class: "unseen" }),
    item.subject && h("span", { class: "subject", dir: "auto" }, item.subject),
    item.body && h("span", { class: "body", dir: "auto" }, item.body),
    h("time", { datetime: item.createdAt }));
    const mark = h("button", {
      class: "mark", type: "button",
      click: () => {
        link.focus();
        this.#attempt(this.#client.markRead(item));
      },
    }, icon("check"));
    return h("li", { part: "item" }, link, mark);
  }

  // renderRows keeps the rows that exist, and so the focus.
  #renderRows(language) {
    const client = this.#client;
    for (const [id, row] of this.#rows) {
      if (!client.items.has(id) && this.#rows.delete(id)) row.remove();
    }
    [...client.items.values()].sort((a, b) => b.id - a.id).forEach((item, place) => {
      if (!this.#rows.has(item.id)) this.#rows.set(item.id, this.#newRow(item));
      const row = this.#rows.get(item.id);
      const unread = !client.isRead(item);
      const [date, time] = [new Date(item.createdAt), row.querySelector("time")];
      row.classList.toggle("unread", unread);
      write(row.querySelector(".unseen"), unread ? `${texts[language].unread}: ` : "");
      label(row.lastChild, texts[language].markRead);
      write(time, ago(date, language));
      time.title = formats[language].full.format(date);
      if (this.#list.children[place] !== row) this.#list.insertBefore(row, this.#list.children[place] ?? null);
    });
  }

  // renderBlank fills a panel that has no rows, and says why.
  #renderBlank(text, state) {
    if (this.#blank.dataset.shows === text[state]) return;
    this.#blank.dataset.shows = text[state];
    this.#blank.replaceChildren(...[
      state !== "loading" && icon(state === "empty" ? "bell" : "alert"),
      h("strong", {}, text[state]),
      h("span", {}, text[`${state === "offline" ? "error" : state}Hint`]),
      state === "error" && h("button", { class: "text", type: "button", click: () => this.#connect() }, text.retry),
    ].filter(Boolean));
  }

  #render() {
    const [client, language] = [this.#client, this.#language];
    const text = texts[language];
    const trouble = navigator.onLine ? { reconnecting: "reconnecting", unauthorized: "unauthorized" }[client.status] : "offline";

    this.#bell.lang = this.#panel.lang = this.#announcer.lang = language;
    label(this.#bell, text.bell(client.unread));
    label(this.#close, text.close);
    write(this.#badge, client.unread > 99 ? "99+" : String(client.unread));
    write(this.#title, text.title);
    write(this.#markAll, text.markAll);
    write(this.#older, text.older);
    write(this.#notice, this.#failed ? text.failed : (client.loaded && text[trouble]) || "");
    this.#badge.hidden = this.#markAll.hidden = client.unread === 0;
    this.#older.hidden = !client.next;
    this.#blank.hidden = client.items.size > 0;
    this.#renderRows(language);
    this.#renderBlank(text, client.loaded ? "empty" : trouble === "reconnecting" ? "error" : trouble ?? "loading");

    if (client.unread !== (this.#toldUnread ?? 0)) this.#emit("unread", { unread: (this.#toldUnread = client.unread) });
  }
}

if (!customElements.get("pabal-inbox")) customElements.define("pabal-inbox", PabalInbox);
