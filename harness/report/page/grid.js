// The heat map. A long one gets its rows as they scroll into view, which keeps filters quick.
const grid = document.getElementById('grid');
const ROWS_AT_ONCE = 24;
let view = null; // { rowAxis, colAxis, rows, cols, byRow, chosen }

const rowWatcher = new IntersectionObserver(entries => {
  for (const entry of entries) if (entry.isIntersecting) fillRow(entry.target);
}, { root: grid.parentElement, rootMargin: '300px' });

function withRole(role, node) {
  node.setAttribute('role', role);
  return node;
}

// Neighbours with the same title share a heading.
function headingRow(className, titleOf) {
  const row = element('div', `row ${className}`, element('div', 'label'));
  let last = null, span = 0;
  for (const col of view.cols) {
    const value = axes[view.colAxis].values[col], title = titleOf(value);
    if (last?.textContent !== title) {
      last = row.appendChild(element('div', 'heading', element('bdi', '', title)));
      last.title = className === 'forms' ? value.products ?? '' : title;
      span = 0;
    }
    last.style.gridColumn = `span ${++span}`;
  }
  row.setAttribute('aria-hidden', 'true');
  return row;
}

function headings() {
  if (view.colAxis !== TARGET) return [headingRow(view.cols.length > 8 ? 'upright' : 'names', value => value.label)];
  const kinds = element('div', 'row kinds', element('div', 'label'), ...view.cols.map(col => {
    const value = axes[TARGET].values[col];
    return element('div', 'heading', value.label === 'host' ? '' : value.ptx ? 'ptx' : 'sm');
  }));
  kinds.setAttribute('aria-hidden', 'true');
  return [
    headingRow('generations', value => value.generation ?? ''),
    headingRow('forms', value => value.label.replace(/^.*_/, '')),
    kinds,
  ];
}

function place(cells, title) {
  const node = withRole('gridcell', element('div', 'mark'));
  node.tabIndex = -1;
  node.cells = fold(cells);
  const mark = node.cells[0]?.mark, faults = cells.filter(cell => cell.fault).length;
  node.title = `${title}: ${mark?.meaning ?? 'no cell'}`;
  if (mark) {
    node.classList.add(mark.style);
    node.textContent = mark.glyph;
  }
  if (faults > 0 && faults < cells.length) {
    node.classList.add('part');
    node.style.setProperty('--share', `${Math.max(15, 100 * faults / cells.length)}%`);
    node.title += ` (${faults} of ${cells.length} fail)`;
  }
  node.setAttribute('aria-label', node.title);
  return node;
}

function fillRow(row) {
  if (row.children.length > 1) return row;
  rowWatcher.unobserve(row);
  const byCol = groupBy(view.byRow.get(row.value), cell => cell.key[view.colAxis]);
  row.append(...view.cols.map(col =>
    place(byCol.get(col) ?? [], `${row.firstChild.textContent}, ${axes[view.colAxis].values[col].label}`)));
  return row;
}

function emptyRow(value) {
  const label = withRole('rowheader', element('div', 'label', element('bdi', '', axes[view.rowAxis].values[value].label)));
  label.title = label.textContent;
  return Object.assign(withRole('row', element('div', 'row', label)), { value });
}

function choose(node) {
  if (view.chosen) {
    view.chosen.tabIndex = -1;
    view.chosen.removeAttribute('aria-selected');
  }
  view.chosen = node;
  node.tabIndex = 0;
  node.setAttribute('aria-selected', 'true');
  showDetails(node.cells);
}

function showGrid(cells, rowAxis, colAxis) {
  rowWatcher.disconnect();
  const byRow = groupBy(cells, cell => cell.key[rowAxis]);
  view = { rowAxis, colAxis, byRow, rows: valuesAmong(cells, rowAxis), cols: valuesAmong(cells, colAxis) };
  const longest = view.rows.reduce((most, row) => Math.max(most, axes[rowAxis].values[row].label.length), 0);
  grid.style.setProperty('--label', `${Math.min(longest, 44) * 7.3 + 26}px`);
  grid.style.setProperty('--columns', view.cols.length);
  grid.classList.toggle('targets', colAxis === TARGET);
  grid.classList.toggle('dense', view.cols.length > 40);

  const body = withRole('rowgroup', element('div', 'body'));
  view.rows.forEach((value, i) => {
    const row = body.appendChild(emptyRow(value));
    if (i < ROWS_AT_ONCE) fillRow(row);
    else rowWatcher.observe(row);
  });
  grid.replaceChildren(element('div', 'head', ...headings()), body);
  const unexpected = cells.find(cell => cell.mark.style === 'bad');
  if (unexpected) fillRow(body.children[view.rows.indexOf(unexpected.key[rowAxis])]);
  const first = body.querySelector('.bad') ?? body.querySelector('.warn') ?? body.querySelector('.mark');
  if (first) choose(first);
  else showDetails([]);
}

grid.addEventListener('focusin', event => {
  if (event.target.cells && event.target !== view.chosen) choose(event.target);
});

grid.addEventListener('keydown', event => {
  const rows = [...grid.lastChild.children], row = rows.indexOf(view.chosen.parentElement);
  const col = [...rows[row].children].indexOf(view.chosen);
  const to = {
    ArrowLeft: [row, col - 1], ArrowRight: [row, col + 1], ArrowUp: [row - 1, col], ArrowDown: [row + 1, col],
    Home: [row, 1], End: [row, view.cols.length], PageUp: [row - 15, col], PageDown: [row + 15, col],
  }[event.key];
  if (!to || event.altKey) return;
  event.preventDefault();
  const within = (number, low, high) => Math.min(Math.max(number, low), high);
  fillRow(rows[within(to[0], 0, rows.length - 1)]).children[within(to[1], 1, view.cols.length)].focus();
});
