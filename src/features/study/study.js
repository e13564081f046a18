// Shows a study's tables (see study_tables.cpp) as charts and tables, for one engine at a time.
const focusLength = data.options.focus_length;
const matchNames = {exact: 'Exact', set: 'Set', hybrid: 'Hybrid'};
const categoryNames = {same_order: 'same order', same_set: 'same set', unmatched: 'unmatched'};
let engine;

// The rows of a table that are of the chosen engine and have the wanted values.
function rowsOf(name, wanted = {}) {
  return data[name].filter(row => (row.engine ?? engine) === engine &&
                                  Object.entries(wanted).every(([key, it]) => row[key] === it));
}
const programsIn = name => [...new Set(rowsOf(name).map(row => row.program))];
const percentAxis = text => ({min: 0, max: 100, title: {display: true, text}});
const nameAxis = {grid: {display: false}, ticks: {autoSkip: false}};
const smallestSet = ({inputs, smallest_set: names}) =>
    !names ? '–' : names.length === inputs ? `all ${inputs}` : names.join(', ');

// A number on a tint that deepens with it.
function tinted(percent) {
  const cell = element('span', 'tint', fixed(percent));
  cell.style.background = `rgba(0, 114, 178, ${(percent ?? 0) / 220})`;
  return cell;
}

function showSummary(parent) {
  const rows = rowsOf('summary').map(row => [
    row.program, row.inputs,
    ...[row.exact, row.set, row.hybrid, row.instruction, row.merged, row.stability].map(tinted),
    fixed(row.ideal, 2), fixed(row.expected, 2), row.best_input ?? '–', smallestSet(row)]);
  if (rows.length === 0) return;
  parent.append(table('<>>>>>>>>><<', [
    'Program', 'Inputs', 'Exact', 'Set', 'Hybrid', 'Instruction', 'Exact, merged',
    'Category stability', 'Misses left, ideal', 'Misses left, expected', 'Best input',
    `Smallest set within ${data.options.tolerance} points`], rows));
}

function showLengths(parent) {
  if (rowsOf('lengths').length === 0) return;
  const shapes = ['circle', 'rect', 'triangle', 'rectRot'];
  Object.keys(matchNames).forEach((match, place) => {
    const datasets = programsIn('lengths').map((program, index) => ({
      label: program,
      data: rowsOf('lengths', {program}).map(row => ({x: row.length, y: row[match]})),
      borderColor: palette[index % palette.length],
      backgroundColor: palette[index % palette.length],
      borderWidth: 2, clip: 6, pointStyle: shapes[index % shapes.length]}));
    addChart(parent, `${matchNames[match]} overlap (Figure ${3 + place})`, {
      type: 'line', data: {datasets},
      options: {plugins: {legend: {labels: {usePointStyle: true, boxHeight: 7}}}, scales: {
        x: {type: 'linear', min: 0, title: {display: true, text: 'Maximum stream length'}},
        y: percentAxis('Overlap (%)')}}});
  });
}

// A Chart.js plugin that marks the mean across each bar.
const meanMarks = {
  id: 'meanMarks',
  afterDatasetsDraw(chart) {
    chart.ctx.fillStyle = '#1f2933';
    for (const meta of chart.getSortedVisibleDatasetMetas()) {
      meta.data.forEach((bar, index) => {
        const y = chart.scales.y.getPixelForValue(chart.data.datasets[meta.index].spreads[index].mean);
        chart.ctx.fillRect(bar.x - bar.width / 2, y - 1, bar.width, 2);
      });
    }
  }};

function showTraining(parent) {
  if (rowsOf('training').length === 0) return;
  const label = ({dataset, dataIndex}) => {
    const {mean, worst, best} = dataset.spreads[dataIndex];
    return `${dataset.label}: mean ${fixed(mean)}, from ${fixed(worst)} to ${fixed(best)}`;
  };
  Object.keys(matchNames).forEach((match, place) => {
    const datasets = ['single', 'scaled', 'unscaled'].map((train, index) => {
      const spreads = rowsOf('training', {train, match});
      return {label: train, spreads, data: spreads.map(row => [row.worst, row.best]),
              backgroundColor: palette[[4, 1, 2][index]], maxBarThickness: 36};
    });
    addChart(parent, `${matchNames[match]} overlap (Figure ${6 + place})`, {
      type: 'bar', data: {labels: programsIn('training'), datasets}, plugins: [meanMarks],
      options: {scales: {x: nameAxis, y: percentAxis('Overlap (%)')},
                interaction: {mode: 'index', intersect: false},
                plugins: {tooltip: {callbacks: {label}}}}});
  });
}

function showCategories(parent) {
  const labels = programsIn('categories');
  if (labels.length === 0) return;
  const mean = (rows, key) => rows.reduce((sum, row) => sum + row[key], 0) / rows.length;
  const datasets = Object.entries(categoryNames).map(([key, label], index) => ({
    label, data: labels.map(program => mean(rowsOf('categories', {program}), key)),
    backgroundColor: [palette[0], palette[1], '#c9ced6'][index], maxBarThickness: 56}));
  addChart(parent, 'Categories of signatures', {
    type: 'bar', data: {labels, datasets},
    options: {scales: {x: {...nameAxis, stacked: true},
                       y: {...percentAxis('Share of heat (%)'), stacked: true}}}});
}

function showMisses(parent) {
  const rows = rowsOf('summary').filter(row => row.ideal !== null);
  if (rows.length === 0) return;
  const colours = {base: '#c9ced6', stride: '#7b8794', ideal: palette[2], expected: palette[1]};
  const datasets = Object.entries(colours).map(([label, backgroundColor]) => ({
    label, backgroundColor, maxBarThickness: 56,
    data: rows.map(row => label === 'base' ? 1 : row[label])}));
  addChart(parent, 'Cache misses with prefetching (Figure 9)', {
    type: 'bar', data: {labels: rows.map(row => row.program), datasets},
    options: {scales: {x: nameAxis, y: {min: 0, title: {display: true, text: 'Misses ÷ base'}}}}});
}

function inputTable(program) {
  return table('<>>>>>>>>><', [
    'Input', 'References', 'Coverage', 'Signatures', 'Same order', 'Same set', 'Unmatched',
    'Miss rate, base', 'Ideal', 'Expected', 'Notes',
  ], rowsOf('inputs', {program}).map(({input, references, notes}) => {
    const [profile] = rowsOf('profiles', {program, input, length: focusLength});
    const [shares = {}] = rowsOf('categories', {program, input});
    const [misses = {}] = rowsOf('misses', {program, input});
    return [input, references.toLocaleString('en'), fixed(profile.coverage),
            profile.signatures.toLocaleString('en'),
            ...Object.keys(categoryNames).map(key => fixed(shares[key])),
            ...[misses.base_rate, misses.ideal_rate, misses.expected_rate].map(it => fixed(it, 2)),
            notes.join(' ')];
  }));
}

function pairTable(program) {
  return table('<<>>>>', ['Input', 'With', 'Exact', 'Set', 'Hybrid', 'Instruction'],
               rowsOf('pairs', {program, length: focusLength}).map(row => [
                 row.first, row.second, ...[row.exact, row.set, row.hybrid, row.instruction].map(tinted)]));
}

function signatureTable(program) {
  return table('><>><', ['Share', 'Category', 'Inputs', 'Length', 'Starts at'],
               rowsOf('signatures', {program}).map(row => [
                 fixed(row.share), categoryNames[row.category], row.inputs, row.length,
                 element('code', '', row.start)]));
}

function showPrograms(parent) {
  for (const {program, inputs} of rowsOf('summary')) {
    const parts = [['Inputs (shares and rates in percent)', inputTable]];
    if (inputs > 1) parts.push(['Pairs', pairTable], ['Hottest signatures', signatureTable]);
    const details = element('details', 'card', element('summary', '', element('b', '', program)));
    for (const [heading, make] of parts) {
      details.append(element('h3', '', heading), make(program));
    }
    details.open = parent.childElementCount === 0;
    parent.append(details);
  }
}

function showFailures(parent) {
  if (data.failures.length === 0) return;
  parent.append(element('h3', '', 'These failed, and the figures do without them'), table(
      '<<<<<', ['Program', 'Input', 'Step', 'Cause', 'Log'],
      data.failures.map(row => [row.program, row.input, row.step, row.cause, row.log])));
}

// Redraws the page for the engine that the URL's fragment names, so that a link can choose one.
function show() {
  const engines = data.options.engines;
  engine = engines.find(name => `#${name}` === location.hash) ?? engines[0];
  byId('engines').replaceChildren(...engines.map(name => {
    const choice = button(name, () => { location.hash = name; });
    choice.setAttribute('aria-pressed', name === engine);
    return choice;
  }));
  Object.values(Chart.instances).forEach(chart => chart.destroy());
  const parts = {failures: [showFailures], summary: [showSummary], lengths: [showLengths],
                 training: [showTraining], gains: [showCategories, showMisses],
                 programs: [showPrograms]};
  for (const [id, fillers] of Object.entries(parts)) {
    const parent = byId(id);
    parent.replaceChildren();
    fillers.forEach(fill => fill(parent));
    (parent.closest('section') ?? parent).hidden = parent.childElementCount === 0;
  }
  // Each chart chose its size before its neighbours were added.
  Object.values(Chart.instances).forEach(chart => chart.resize());
}

byId('title').append(document.title);
document.querySelectorAll('.focus').forEach(span => span.append(focusLength));
if (data.options.cache) {
  const {size_bytes: size, ways, line_bytes: line} = data.options.cache;
  byId('cache').append(
      `The cache has ${size / 1024} KiB in ${line}-byte lines, ` +
      `${ways * line === size ? 'fully associative' : `${ways}-way`}. Ideal prefetches from the ` +
      'run’s own profile, and expected from the signatures that all the other inputs have. ' +
      'Stride is a per-instruction stride prefetcher, for comparison.');
}
window.onhashchange = show;
show();
