// The cells, and how they fold. Users' text reaches the page only through `element`, as text.
const data = JSON.parse(document.getElementById('data').textContent);
const axes = data.axes;
const [KERNEL, TOOLKIT, TARGET, GPU, AS, PRODUCT] =
  ['kernel', 'toolkit', 'target', 'gpu', 'as', 'product'].map(name => axes.findIndex(axis => axis.name === name));

const GLYPHS = { '+': '✓', '=': '≈', 'o': '○', '.': '·', 'u': '–', 'x': '×', 'X': '✖' };
const marks = data.marks;
for (const [symbol, mark] of Object.entries(marks))
  Object.assign(mark, { symbol, glyph: GLYPHS[symbol] ?? symbol });

const allCells = data.cells.map(([key, symbol, rank, fault, ...rest]) => {
  const [outcome, cause, diagnostic, command, warning, libraries, rateUnit, launched, notLaunched, log, ownCommand] =
    rest.splice(0, 11).map(place => data.texts[place]);
  const [rate, medianMs, loadMs, registers, spillBytes, imageBytes] = rest;
  return {
    key, unit: key.slice(0, TARGET).join(), mark: marks[symbol], rank, fault, outcome, cause, diagnostic,
    command, warning, libraries, rateUnit, rate, medianMs, loadMs, registers, spillBytes, imageBytes,
    launched, notLaunched, log, ownCommand,
  };
});

const valueOf = (cell, axis) => axes[axis].values[cell.key[axis]];
const labelOf = (cell, axis) => valueOf(cell, axis).label;
const varies = (axis, among = axes[axis].values.keys()) =>
  [...among].filter(i => axis === AS || axis === PRODUCT || !axes[axis].values[i].none).length > 1;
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

// Worst first. As in pivot.c, a cell gives way to better evidence for the same unit.
function fold(cells) {
  if (cells.length === 1) return cells;
  const best = new Map();
  for (const cell of cells) best.set(cell.unit, Math.max(best.get(cell.unit) ?? 0, cell.mark.evidence));
  const rank = cell => cell.mark.givesWay && cell.mark.evidence < best.get(cell.unit) ? 0 : cell.rank;
  return [...cells].sort((a, b) => rank(b) - rank(a));
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const swatch = mark => element('span', `mark ${mark.style}`, mark.glyph);
