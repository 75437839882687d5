// The cells, and how they fold. Users' text reaches the page only through `element`, as text.
const data = JSON.parse(document.getElementById('data').textContent);
const axes = data.axes;
const [KERNEL, TOOLKIT, TARGET, GPU] =
  ['kernel', 'toolkit', 'target', 'gpu'].map(name => axes.findIndex(axis => axis.name === name));

const GLYPHS = { '+': '✓', 'o': '○', '.': '·', 'u': '–', 'x': '×', 'X': '✖' };
const marks = data.marks;
for (const [symbol, mark] of Object.entries(marks))
  Object.assign(mark, { symbol, glyph: GLYPHS[symbol] ?? symbol });

const allCells = data.cells.map(([key, symbol, rank, fault, ...rest]) => {
  const [outcome, cause, diagnostic, command, warning, libraries, rateUnit] =
    rest.splice(0, 7).map(place => data.texts[place]);
  const [rate, medianMs, loadMs, registers, spillBytes, imageBytes] = rest;
  return {
    key, unit: key.slice(0, TARGET).join(), mark: marks[symbol], rank, fault, outcome, cause, diagnostic,
    command, warning, libraries, rateUnit, rate, medianMs, loadMs, registers, spillBytes, imageBytes,
  };
});

const valueOf = (cell, axis) => axes[axis].values[cell.key[axis]];
const labelOf = (cell, axis) => valueOf(cell, axis).label;
const varies = (axis, among = axes[axis].values.keys()) => [...among].filter(i => !axes[axis].values[i].none).length > 1;
const count = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
const figure = new Intl.NumberFormat('en',
  { maximumFractionDigits: 0, maximumSignificantDigits: 3, roundingPriority: 'morePrecision' }).format;

function groupBy(cells, keyOf) {
  const groups = new Map();
  for (const cell of cells) {
    const key = keyOf(cell);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(cell);
  }
  return groups;
}

const valuesAmong = (cells, axis) => [...new Set(cells.map(cell => cell.key[axis]))].sort((a, b) => a - b);

// Worst first. As in pivot.c, a GPU's refusal of another's target takes nothing from the same unit's pass.
function fold(cells) {
  if (cells.length === 1) return cells;
  const passed = new Set(cells.filter(cell => cell.mark.symbol === '+').map(cell => cell.unit));
  const rank = cell => cell.mark.foreign && passed.has(cell.unit) ? 0 : cell.rank;
  return [...cells].sort((a, b) => rank(b) - rank(a));
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const swatch = mark => element('span', `mark ${mark.style}`, mark.glyph);
