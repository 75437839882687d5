// The controls, and what they select.
const state = { rows: data.rows, cols: data.cols, search: '', only: axes.map(() => -1), marks: new Set() };

function control(title, input, id) {
  input.id = id;
  return element('label', '', element('span', '', title), input);
}

function menu(title, id, options, onChange) {
  const select = element('select', '');
  for (const [value, label] of options) select.add(new Option(label, value));
  select.addEventListener('change', () => {
    onChange(Number(select.value));
    update();
  });
  return control(title, select, id);
}

function shapeMenu(title, own, other) {
  const options = axes.map((axis, i) => [i, axis.name]).filter(([i]) => varies(i) || i === GPU || i === state.rows || i === state.cols);
  return menu(title, own, options, axis => {
    if (state[other] === axis) state[other] = state[own];
    state[own] = axis;
  });
}

function filterMenu(axis) {
  const options = [[-1, 'all'], ...axes[axis].values.map((value, i) => [i, value.label])];
  return menu(axes[axis].name, `only-${axes[axis].name}`, options, value => state.only[axis] = value);
}

function searchBox() {
  const input = Object.assign(element('input', ''), { type: 'search', placeholder: 'part of a name' });
  input.addEventListener('input', () => {
    state.search = input.value.trim().toLowerCase();
    update();
  });
  return control('kernel', input, 'search');
}

function legendButton([mark, cells]) {
  const button = element('button', '', swatch(mark), mark.meaning, element('b', '', cells.length.toLocaleString('en')));
  button.setAttribute('aria-pressed', 'false');
  button.addEventListener('click', () => {
    if (!state.marks.delete(mark)) state.marks.add(mark);
    button.setAttribute('aria-pressed', state.marks.has(mark));
    update();
  });
  return button;
}

function update() {
  const named = axes[KERNEL].values.map(value => value.label.toLowerCase().includes(state.search));
  const cells = allCells.filter(cell => named[cell.key[KERNEL]] &&
    state.only.every((value, axis) => value < 0 || cell.key[axis] === value) &&
    (state.marks.size === 0 || state.marks.has(cell.mark)));
  for (const id of ['rows', 'cols']) document.getElementById(id).value = state[id];
  showGrid(cells, state.rows, state.cols);
  showCharts(cells);
  const folded = axes.filter((_, i) => i !== state.rows && i !== state.cols && varies(i, valuesAmong(cells, i)));
  document.getElementById('status').textContent =
    `${cells.length.toLocaleString('en')} of ${count(allCells.length, 'cell')}.` + (folded.length === 0 ? '' :
      ` Each square is the worst over ${folded.map(axis => axis.name).join(', ')}; a bar shows the share that fails.`);
}

document.getElementById('controls').append(
  shapeMenu('rows', 'rows', 'cols'), shapeMenu('columns', 'cols', 'rows'), element('hr', ''), searchBox(),
  ...[...axes.keys()].filter(axis => axis !== KERNEL && varies(axis)).map(filterMenu));
document.getElementById('legend').append(
  ...[...groupBy(allCells, cell => cell.mark)].sort(([, a], [, b]) => a[0].rank - b[0].rank).map(legendButton));
update();
