// Shows status.json. Clients choose some of its text, so it enters the page only as textContent.

import { binary, decimal, draw } from './chart.js';
import { ago, count, duration, perSecond, plural, size, throughput } from './format.js';

const REFRESH_MILLIS = 2000;
const TIMEOUT_MILLIS = 5000;
const MAX_ROWS = 8;

const CHARTS = {
  calls: {
    series: [(sample) => sample.rates.calls_per_second],
    format: perSecond, scale: decimal, least: 10,
  },
  traffic: {
    series: [
      (sample) => sample.rates.received_bytes_per_second,
      (sample) => sample.rates.sent_bytes_per_second,
    ],
    format: throughput, scale: binary, least: 2048,
  },
  latency: {
    series: [(sample) => sample.mean_call_seconds],
    format: duration, scale: decimal, least: 1e-4,
  },
};

const byId = (id) => document.getElementById(id);
const limited = (used, limit, format) => format(used) + (limit === null ? '' : ` of ${format(limit)}`);

let history = [];

/** Leaves text that has not changed alone, so that it can be selected and copied. */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function fill(id, rows) {
  const table = byId(id).querySelector('table');
  const body = table.tBodies[0];
  while (body.rows.length > rows.length) body.deleteRow(-1);
  rows.forEach((texts, r) => {
    const row = body.rows[r] ?? body.insertRow();
    texts.forEach((text, c) => {
      const cell = row.cells[c] ?? row.insertCell();
      cell.className = table.tHead.rows[0].cells[c].className;
      setText(cell, text);
    });
  });
  table.parentElement.hidden = rows.length === 0;
  byId(id).querySelector('.empty').hidden = rows.length > 0;
}

function showState(state, notice) {
  const words = state.replaceAll('_', ' ');
  byId('state').className = state;
  setText(byId('state'), words);
  document.title = `${words} · pgnfs ${byId('server').textContent}`;
  setText(byId('notice'), notice);
  byId('notice').hidden = notice === '';
}

function showCharts() {
  Object.entries(CHARTS).forEach(([id, chart]) => draw(byId(id), history, chart));
}

function showReport(report) {
  const { server, pid, host, version, engine, started } = report.process;
  setText(byId('server'), server);
  setText(byId('process'), [
    report.nfs_address && `NFS on ${report.nfs_address}`,
    `process ${pid} on ${host}`,
    `version ${version}, ${engine} engine`,
    `started ${ago(started, report.load.time)}`,
  ].filter(Boolean).join(' · '));
  setText(byId('holdings'), [
    `${count(report.client_count)} connected`,
    report.clients.length < report.client_count && `the busiest ${report.clients.length} listed`,
    plural(report.opens, 'open'),
    plural(report.locks, 'lock'),
    plural(report.delegations, 'delegation'),
    report.in_grace && 'in the grace period',
  ].filter(Boolean).join(' · '));
  fill('clients', report.clients.map((client) => [
    client.address,
    client.name,
    client.protocols.join(', '),
    count(client.connections),
    perSecond(client.rates.calls_per_second),
    throughput(client.rates.received_bytes_per_second),
    throughput(client.rates.sent_bytes_per_second),
  ]));
}

function showDatabase({ servers, volumes, maintenance }, now) {
  fill('volumes', volumes.map((volume) => [
    volume.name,
    volume.server,
    limited(volume.used_bytes, volume.limit_bytes, size),
    size(volume.stored_bytes),
    size(volume.held_bytes),
    limited(volume.files, volume.limit_files, count),
  ]));
  fill('servers', servers.map(({ name, active, standbys, report }) => [
    name,
    active ?? 'none',
    standbys.map(({ pid, host }) => `process ${pid} on ${host}`).join(', ') || 'none',
    report ? count(report.client_count) : '–',
    report ? perSecond(report.load.rates.calls_per_second) : '–',
  ]));
  fill('maintenance', maintenance.map((pass) => [
    pass.task,
    ago(pass.finished, now),
    pass.volume ?? '(all)',
    duration(pass.seconds),
    size(pass.freed_bytes),
  ]));
}

function showWaiting({ waiting, waiting_count: total }) {
  byId('waiting').classList.toggle('alarming', total > 0);
  setText(byId('waiting-count'), total === 0 ? '' : [
    total > waiting.length && `the oldest ${waiting.length} of ${count(total)}`,
    'pgnfs top names their files',
  ].filter(Boolean).join(' · '));
  fill('waiting', waiting.map((call) => [
    duration(call.seconds),
    `${call.protocol} ${call.operation} from ${call.client}${call.volume ? ` on ${call.volume}` : ''}`
      + ` waits for ${call.waits_for}.`,
  ]));
}

function showActivity({ volumes, work }, database) {
  fill('load', volumes.map(({ name, load: calls }) => [
    name,
    perSecond(calls.calls_per_second),
    duration(calls.mean_call_seconds),
    throughput(calls.received_bytes_per_second),
    throughput(calls.sent_bytes_per_second),
  ]));
  fill('database', [
    ['Size', database ? size(database.database_bytes) : '–'],
    ['Commits', perSecond(work.commits_per_second)],
    ['Mean time of a commit', work.mean_commit_seconds === null ? '–' : duration(work.mean_commit_seconds)],
    ...work.caches.map(({ cache, hit_share: share, requests_per_second: requests }) => [
      `Hits in the ${cache} cache`,
      share === null ? '–' : `${Math.floor(100 * share)}% of ${perSecond(requests)}`,
    ]),
  ]);
  fill('operations', work.operations.slice(0, MAX_ROWS).map((each) => [
    `${each.protocol} ${each.operation}`,
    perSecond(each.per_second),
    duration(each.mean_seconds),
  ]));
  fill('errors', work.errors.slice(0, MAX_ROWS).map((error) => [
    `${error.protocol} ${error.operation}`,
    error.status,
    perSecond(error.per_second),
    count(error.total),
  ]));
}

const readOnlyNotices = {
  replica: 'The database is a replica, so clients wait until it is promoted.',
  setting: 'The database is read-only by default_transaction_read_only, so clients wait.',
};

function show(overview) {
  const { report, database, activity } = overview;
  history = overview.history;
  showCharts();
  showReport(report);
  byId('activity').hidden = !activity;
  byId('measuring').hidden = Boolean(activity) || report.state !== 'serving';
  if (activity) {
    showWaiting(activity);
    showActivity(activity, database);
  }
  if (database) showDatabase(database, report.load.time);
  showState(report.state, database
    ? readOnlyNotices[database.read_only] ?? ''
    : 'The database does not answer, so volumes, servers and maintenance are not up to date.');
}

async function load() {
  try {
    const response = await fetch('status.json', { signal: AbortSignal.timeout(TIMEOUT_MILLIS) });
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}

async function refresh() {
  if (document.hidden) {
    // The server measures for as long as the page asks.
    document.addEventListener('visibilitychange', refresh, { once: true });
    return;
  }
  const overview = await load();
  setTimeout(refresh, REFRESH_MILLIS);
  if (overview) {
    show(overview);
  } else {
    showState('unreachable', 'pgnfs does not answer. This is what it last said.');
  }
}

addEventListener('resize', showCharts);
refresh();
