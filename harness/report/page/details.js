// The cells behind the chosen place in the grid, worst first.
const LISTED_CELLS = 60;

function figuresOf(cell) {
  return [
    ['cause', cell.cause],
    ['warning', cell.warning],
    ['time', cell.medianMs && `${figure(cell.medianMs)} ms`],
    ['throughput', cell.rate && `${figure(cell.rate)} ${cell.rateUnit}`],
    ['first launch', cell.loadMs && `${figure(cell.loadMs)} ms`],
    ['registers', cell.registers],
    ['spills', cell.spillBytes && count(cell.spillBytes, 'byte')],
    ['image', cell.imageBytes && count(cell.imageBytes, 'byte')],
    ['libraries', cell.libraries],
    ['log', cell.log],
  ].filter(([, value]) => value);
}

function describe(cell, name, open) {
  const key = axes.map((axis, i) => [axis.name, labelOf(cell, i)]).filter((_, i) => i !== KERNEL && i !== TARGET);
  const list = element('dl', '', ...[...figuresOf(cell), ...key].flatMap(([term, value]) =>
    [element('dt', '', term), element('dd', '', value)]));
  const blocks = [['Diagnostic', cell.diagnostic], ['To see it with plain nvcc', cell.command],
    ["To see it, in the project's folder", cell.ownCommand],
    ['Kernels launched', cell.launched], ['Kernels not launched', cell.notLaunched]]
    .flatMap(([title, text]) => text ? [element('h3', '', title), element('pre', '', text)] : []);
  const summary = element('summary', '', swatch(cell.mark), element('span', '', name));
  return Object.assign(element('details', '', summary, element('p', 'outcome', cell.outcome), ...blocks, list), { open });
}

function showDetails(cells) {
  const panel = document.getElementById('details');
  panel.scrollTop = 0;
  if (cells.length === 0) return panel.replaceChildren(element('p', 'quiet', 'No cell here.'));
  const differing = [...axes.keys()].filter(axis => cells.some(cell => cell.key[axis] !== cells[0].key[axis]));
  const shared = new Set([KERNEL, TARGET, view.rowAxis, view.colAxis].filter(axis => !differing.includes(axis)));
  const nameOf = (cell, among) => [...among].map(axis => labelOf(cell, axis)).join(' · ');
  const products = !differing.includes(TARGET) && valueOf(cells[0], TARGET).products;
  const rest = cells.length - LISTED_CELLS;
  panel.replaceChildren(
    element('h2', '', nameOf(cells[0], shared)),
    element('p', 'quiet', [count(cells.length, 'cell'), products].filter(Boolean).join(' · ')),
    ...cells.slice(0, LISTED_CELLS).map((cell, i) =>
      describe(cell, nameOf(cell, differing.length ? differing : [TOOLKIT]), i === 0)),
    rest > 0 ? element('p', 'quiet', `${count(rest, 'more cell')}; filter to see them.`) : '');
}
