// @ts-check
import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";

/**
 * @typedef {{socket: string, ticket: string, readOnly: boolean}} Ticket
 * @typedef {{type: "resize", rows: number, columns: number}
 *   | {type: "exit", result: {message: string}}
 *   | {type: "error", message: string, retry?: boolean}} Message
 * @typedef {{attached: boolean, retry: boolean, reason: string}} Ending
 */

const maxMessageBytes = 64 << 10;
// A WebSocket cannot be paused, so past this backlog the page starts anew from the scrollback.
const maxBacklogBytes = 8 << 20;
const firstPauseMs = 250;
const longestPauseMs = 10_000;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const terminal = new Terminal();
const fit = new FitAddon();
terminal.loadAddon(fit);
terminal.open(element("terminal"));

/** @returns {Promise<Ticket>} */
async function getTicket() {
  const response = await fetch("ticket", { method: "POST" });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/**
 * Gives a socket the keys and the size of the window, until it closes.
 * @param {WebSocket} socket
 */
function control(socket) {
  /** @param {Uint8Array<ArrayBuffer>} bytes */
  const type = (bytes) => {
    for (let at = 0; at < bytes.length; at += maxMessageBytes) socket.send(bytes.subarray(at, at + maxMessageBytes));
  };
  const sendSize = () => {
    const size = fit.proposeDimensions();
    if (size) socket.send(JSON.stringify({ type: "resize", rows: size.rows, columns: size.cols }));
  };
  const text = terminal.onData((data) => type(new TextEncoder().encode(data)));
  const binary = terminal.onBinary((data) => type(Uint8Array.from(data, (c) => c.charCodeAt(0))));
  window.addEventListener("resize", sendSize);
  socket.addEventListener("close", () => {
    text.dispose();
    binary.dispose();
    window.removeEventListener("resize", sendSize);
  });
  sendSize();
  terminal.focus();
}

/**
 * Shows the terminal for as long as one socket lasts.
 * @param {Ticket} ticket
 * @returns {Promise<Ending>}
 */
function attach(ticket) {
  const socket = new WebSocket(ticket.socket, ["sandboxd-terminal", `ticket.${ticket.ticket}`]);
  socket.binaryType = "arraybuffer";
  /** @type {Ending} */
  const ending = { attached: false, retry: true, reason: "The connection was lost" };
  let backlog = 0;

  /** @param {Message} message */
  const handle = (message) => {
    if (message.type === "resize") {
      if (!ending.attached) {
        ending.attached = true;
        terminal.write("\x1bc"); // A reset, since the scrollback follows.
        element("status").textContent = ticket.readOnly ? "Watching" : "Connected";
        if (!ticket.readOnly) control(socket);
      }
      // The callback keeps it in order with the output.
      terminal.write("", () => terminal.resize(message.columns, message.rows));
    } else if (message.type === "exit") {
      ending.retry = false;
      ending.reason = `The shell has ended: ${message.result.message}`;
    } else if (message.type === "error") {
      ending.retry = message.retry ?? false;
      ending.reason = message.message;
    }
  };
  socket.addEventListener("message", (/** @type {MessageEvent<string | ArrayBuffer>} */ { data }) => {
    if (typeof data === "string") return handle(JSON.parse(data));
    backlog += data.byteLength;
    if (backlog > maxBacklogBytes) return socket.close();
    terminal.write(new Uint8Array(data), () => (backlog -= data.byteLength));
  });
  return new Promise((resolve) => socket.addEventListener("close", () => resolve(ending)));
}

/**
 * Attaches again after every drop, each time with a new ticket.
 * @returns {Promise<void>}
 */
async function stayAttached() {
  element("again").hidden = true;
  for (let pause = firstPauseMs; ; pause = Math.min(2 * pause, longestPauseMs)) {
    const ending = await getTicket()
      .then(attach)
      .catch((/** @type {Error} */ error) => ({ attached: false, retry: true, reason: error.message }));
    element("status").textContent = ending.retry ? `${ending.reason}; reconnecting` : ending.reason;
    if (!ending.retry) break;
    if (ending.attached) pause = firstPauseMs;
    // The jitter keeps a class from returning all at once.
    await new Promise((resolve) => setTimeout(resolve, pause * (1 + Math.random())));
  }
  element("again").hidden = false;
}

element("again").addEventListener("click", stayAttached);
stayAttached();
