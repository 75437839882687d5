// A small bar chart for each kernel and GPU. Times from different GPUs never share a chart.
const CHARTS_SHOWN = 120;

const isPtx = cell => valueOf(cell, TARGET).ptx;
const fastest = cells => cells.reduce((best, cell) => cell.medianMs < best.medianMs ? cell : best);

// `bars` is [{ cell, label, note }]. The change is in throughput, against the first bar.
function chart(bars, subtitle) {
  const best = fastest(bars.map(bar => bar.cell)), base = bars[0].cell;
  const rows = bars.map(({ cell, label, note }) => {
    const bar = element('span', isPtx(cell) ? 'bar ptx' : 'bar');
    bar.style.width = `${100 * best.medianMs / cell.medianMs}%`;
    const change = Math.round(100 * (base.medianMs / cell.medianMs - 1));
    return element('tr', '',
      element('th', '', label),
      element('td', 'track', bar),
      element('td', '', figure(cell.rate || cell.medianMs)),
      element('td', 'change', change ? `${change > 0 ? '+' : '−'}${Math.abs(change)}%` : ''),
      note ? element('td', 'quiet', note) : '');
  });
  const about = [base.rate ? base.rateUnit : 'ms', subtitle, labelOf(base, GPU)].filter(Boolean).join(' · ');
  return element('figure', 'card',
    element('figcaption', '', element('b', '', labelOf(base, KERNEL)), element('span', 'quiet', about)),
    element('table', '', ...rows));
}

function toolkitChart(cells) {
  return chart([...groupBy(cells, cell => cell.key[TOOLKIT]).values()].map(own => {
    const cubins = own.filter(cell => !isPtx(cell));
    return { cell: fastest(cubins.length ? cubins : own), label: labelOf(own[0], TOOLKIT) };
  }));
}

function kindChart(cells) {
  const units = [...groupBy(cells, cell => cell.unit).values()];
  const unit = units.reverse().find(own => own.some(isPtx) && !own.every(isPtx));
  if (!unit) return null;
  const ptx = unit.filter(isPtx);
  const shown = new Set([fastest(unit.filter(cell => !isPtx(cell))), ptx.at(-1), ptx[0]]);
  return chart([...shown].map(cell =>
    ({ cell, label: labelOf(cell, TARGET), note: cell.loadMs && `first ${figure(cell.loadMs)} ms` })),
    labelOf(unit[0], TOOLKIT));
}

function showCharts(cells) {
  const timed = cells.filter(cell => cell.medianMs > 0 && !cell.fault);
  const groups = [...groupBy(timed, cell => `${cell.key[KERNEL]} ${cell.key[GPU]}`).values()];
  for (const [id, draw] of [['by-toolkit', toolkitChart], ['by-kind', kindChart]]) {
    const section = document.getElementById(id), charts = groups.slice(0, CHARTS_SHOWN).map(draw).filter(Boolean);
    section.hidden = charts.length === 0;
    section.lastElementChild.replaceChildren(...charts,
      groups.length > CHARTS_SHOWN ? element('p', 'quiet', 'Filter by kernel to see the rest.') : '');
  }
}
