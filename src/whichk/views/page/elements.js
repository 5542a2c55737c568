// Building blocks. Text enters through them only as text nodes, so it can never become markup.

function filled(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return node;
}

const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);
const svg = (tag, ...rest) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function put(node, ...children) {
  node.replaceChildren();
  filled(node, {}, ...children);
}

// One of Python's labels, with values in place of its braces.
const say = (label, values) => label.replace(/\{(\w+)\}/g, (_, name) => values[name]);

function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const percent = (share) => `${Math.round(100 * share)}%`;

function brief(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-3)) return value.toExponential(1);
  return value.toLocaleString("en", { notation: size < 1e4 ? "standard" : "compact", maximumSignificantDigits: 4 });
}

const extent = (values) => [Math.min(...values), Math.max(...values)];
const closest = (values, to) => values.reduce((a, b) => (Math.abs(b - to) < Math.abs(a - to) ? b : a));

function scale([low, high], [from, to]) {
  return (value) => (high > low ? from + ((value - low) / (high - low)) * (to - from) : (from + to) / 2);
}

// At most about `most` round numbers from low to high, no closer together than `least`.
function ticks([low, high], most, least = 0) {
  if (!(high > low)) return [low];
  const rough = Math.max((high - low) / most, least);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => unit * factor >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step || 0);
}
