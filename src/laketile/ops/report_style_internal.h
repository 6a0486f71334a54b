#pragma once

#include <string_view>

namespace laketile {

inline constexpr std::string_view kReportStyle = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1c2430; --dim: #5d6878;
  --line: #dde1e7; --tile: #1668c1; --loose: #d9630a; --good: #17753c; --bad: #bf2130; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12161c; --card: #1b212a; --ink: #e4e9f0; --dim: #98a4b5; --line: #313a47;
    --tile: #62aaf7; --loose: #f59a4c; --good: #5cc984; --bad: #f7808a; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 24px 16px; max-width: 1120px; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 0; font-size: 18px; }
p { margin: 4px 0 12px; }
a { color: inherit; }
small, .dim, .none, thead, .axis { color: var(--dim); }
code { font-size: 13px; }
nav, section { margin: 16px 0; padding: 16px; background: var(--card);
  border: 1px solid var(--line); border-radius: 8px; }
nav { overflow-x: auto; padding: 6px 8px; }
section { content-visibility: auto; contain-intrinsic-size: auto 460px; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { font-weight: normal; text-align: left; }
nav table { width: 100%; min-width: 640px; }
nav th, nav td { padding: 6px 8px; }
nav tbody tr { border-top: 1px solid var(--line); }
.number { text-align: right; white-space: nowrap; }
.state { font-size: 13px; font-weight: 600; white-space: nowrap; }
.state::before { content: "\25CF\A0"; }
h2 .state { margin-left: 10px; }
.healthy { color: var(--good); }
.work { color: var(--loose); }
.failed { color: var(--bad); }
ul { margin: 0 0 14px; padding-left: 18px; }
.figures { display: flex; flex-wrap: wrap; gap: 16px 28px; align-items: flex-start; }
.histograms { flex: 1 1 480px; display: grid; gap: 16px 24px;
  grid-template-columns: repeat(auto-fit, minmax(190px, 1fr)); }
.histogram { font-size: 12px; white-space: nowrap; }
.histogram caption { text-align: left; font-size: 13px; font-weight: 600; padding-bottom: 4px; }
.histogram th, .histogram td { padding: 3px 0; }
.histogram td:nth-child(2) { width: 100%; padding: 0 6px; }
.histogram td:last-child { text-align: right; }
.histogram i { display: block; height: 12px; border-radius: 2px; background: var(--tile); }
figure { margin: 0; display: flex; flex-wrap: wrap; gap: 6px 16px; width: min-content; }
figure:has(.map + .map) { width: 656px; }
figcaption { flex-basis: 100%; font-size: 13px; }
.map { display: grid; grid-template: min(300px, 70vw) 20px / 20px min(300px, 70vw); }
.map svg { background: var(--page); overflow: visible; }
rect { fill: var(--tile); fill-opacity: .16; stroke: var(--tile); stroke-width: 3; }
rect.loose { fill: var(--loose); stroke: var(--loose); }
.axis { display: flex; justify-content: space-between; gap: 8px; font-size: 11px; line-height: 20px; }
.axis > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.axis b { color: var(--ink); }
.across { grid-column: 2; }
.up { writing-mode: vertical-rl; rotate: 180deg; }
)css";

}  // namespace laketile
