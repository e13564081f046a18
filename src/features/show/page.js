// The data and the helpers that the script of every page starts with.
'use strict';

const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);

// Okabe and Ito's colours, which stay apart for colour-blind readers.
const palette = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#d55e00', '#333333'];

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.plugins.legend.position = 'bottom';
Chart.defaults.plugins.legend.labels.boxWidth = 12;

// Children that are strings become text, never markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(text, action) {
  return Object.assign(element('button', '', text), {onclick: action});
}

// `alignments` has one character for each column: '<' for text and '>' for numbers.
function table(alignments, headings, rows) {
  const row = (tag, cells) => element('tr', '', ...cells.map(
      (cell, column) => element(tag, alignments[column] === '>' ? 'number' : '', cell)));
  return element('table', '', element('thead', '', row('th', headings)),
                 element('tbody', '', ...rows.map(cells => row('td', cells))));
}

// Appends a card with a chart to `parent`.
function addChart(parent, title, config) {
  const canvas = element('canvas');
  canvas.setAttribute('role', 'img');
  canvas.setAttribute('aria-label', title);
  parent.append(element('div', 'card', element('h3', '', title), element('div', 'chart', canvas)));
  return new Chart(canvas, config);
}

function fixed(number, digits = 1) {
  return number === null || number === undefined ? '–' : number.toFixed(digits);
}
