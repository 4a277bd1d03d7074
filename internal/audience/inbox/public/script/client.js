// The operator is where this script came from. As a module it is told nothing, and finds its own tag.
const source = (document.currentScript ?? document.querySelector('script[src*="/inbox.js"]')).src;

// Two heartbeats that fail to come mean a dead connection.
const silenceLimit = 45_000;
const requestLimit = 20_000;

class Unauthorized extends Error {}

// Client keeps a copy of one inbox up to date. It knows nothing of the page.
class Client {
  items = new Map();
  unread = 0;
  loaded = false;
  // next is where the older items begin, if there are any.
  next;
  // status is connecting, live, reconnecting or unauthorized.
  status = "connecting";

  #host;
  #running;
  // latest is the newest item that the stream has told of.
  #latest;
  // state is the stream's last word on what is unread, up to an item.
  #state = { through: 0, unread: new Set() };

  // The host has token() and renew(), and is told through changed() and arrived(item).
  constructor(host) {
    this.#host = host;
  }

  start() {
    this.stop();
    this.#running = new AbortController();
    this.#follow(this.#running.signal);
  }

  stop() {
    this.#running?.abort();
  }

  async loadOlder() {
    const page = await (await this.#call(`inbox?after=${this.next ?? ""}`)).json();
    for (const item of page.items) if (!this.items.has(item.id)) this.items.set(item.id, item);
    this.next = page.next;
    this.loaded = true;
    this.#host.changed();
  }

  // Nothing becomes unread again, so any word that an item was read is final.
  isRead(item) {
    return Boolean(item.readAt) || (Number(item.id) <= this.#state.through && !this.#state.unread.has(item.id));
  }

  markRead(item) {
    return this.#mark(`inbox/${item.id}/read`, [item]);
  }

  // What arrives in the meantime has not been seen, and stays unread.
  markAllRead() {
    const through = Math.max(Number(this.#latest ?? 0), ...[...this.items.keys()].map(Number));
    return this.#mark(`inbox/read?through=${through}`, [...this.items.values()]);
  }

  async #mark(path, items) {
    // keepalive lets the request outlive the page that a click leaves.
    const { unread } = await (await this.#call(path, { method: "POST", keepalive: true })).json();
    for (const item of items) item.readAt ??= new Date().toISOString();
    if (this.status !== "live") this.unread = unread; // The stream's count may be newer.
    this.#host.changed();
  }

  async #call(path, options = {}) {
    const send = () => fetch(new URL(path, source), {
      signal: AbortSignal.timeout(requestLimit), ...options,
      credentials: "omit", headers: { Authorization: `Bearer ${this.#host.token()}` },
    });
    let response = this.#host.token() && (await send());
    if ((!response || response.status === 401) && (await this.#host.renew())) response = await send();
    if (!response || response.status === 401) throw new Unauthorized();
    if (!response.ok) throw new Error(`the inbox answered ${response.status}`);
    return response;
  }

  async #follow(stopped) {
    for (let failures = 0; !stopped.aborted; failures++) {
      let error;
      await this.#stream(stopped, () => (failures = 0)).catch((cause) => (error = cause));
      if (stopped.aborted) return;
      if (error instanceof Unauthorized) return this.#setStatus("unauthorized");
      // A stream that ends with its token or its replica is no news, if the next one opens.
      if (failures > 0 || this.status !== "live") this.#setStatus("reconnecting");
      if (failures > 0 && (!this.loaded || failures > 4)) await this.#loadWithoutStream(stopped).catch(() => {});
      await new Promise((resume) => setTimeout(resume, Math.min(1000 * 2 ** failures, 30_000) * (0.5 + Math.random() / 2)));
    }
  }

  // A subscriber who is refused a stream still sees the inbox, as it was at the last try.
  async #loadWithoutStream(stopped) {
    const { unread } = await (await this.#call("inbox/unread")).json();
    const page = await (await this.#call("inbox")).json();
    stopped.throwIfAborted();
    Object.assign(this, { unread, items: new Map(page.items.map((item) => [item.id, item])), next: page.next, loaded: true });
    this.#latest = page.items[0]?.id ?? "0";
    this.#setStatus("reconnecting");
  }

  // An EventSource can neither send a header nor say why it was refused.
  async #stream(stopped, opened) {
    const connection = new AbortController();
    const hangUp = () => connection.abort();
    stopped.addEventListener("abort", hangUp, { signal: connection.signal });
    let watchdog = setTimeout(hangUp, silenceLimit);
    try {
      const response = await this.#call(`inbox/stream?after=${this.#latest ?? ""}`, { signal: connection.signal });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let rest = "", chunk; !(chunk = await reader.read()).done; ) {
        clearTimeout(watchdog);
        watchdog = setTimeout(hangUp, silenceLimit);
        const events = (rest + chunk.value).split("\n\n");
        rest = events.pop();
        for (const event of events) this.#take(event);
        // The list is read only once the stream has begun, so that nothing falls between them.
        if (!this.loaded && this.#latest) await this.loadOlder();
        opened();
        this.#setStatus("live");
      }
    } finally {
      clearTimeout(watchdog);
      hangUp();
    }
  }

  #take(event) {
    const [, id, name, data] = /^id: (\d+)\nevent: (\w+)\ndata: ([^]*)$/.exec(event) ?? [];
    if (name === "item") {
      const item = JSON.parse(data);
      if (!this.items.has(id)) this.items.set(id, item);
      if (!item.readAt) this.#host.arrived(item);
    } else if (name === "unread") {
      const { unread, ids } = JSON.parse(data);
      this.unread = unread;
      this.#state = { through: Number(id), unread: new Set(ids) };
    }
    this.#latest = id ?? this.#latest;
  }

  #setStatus(status) {
    this.status = status;
    this.#host.changed();
  }
}
