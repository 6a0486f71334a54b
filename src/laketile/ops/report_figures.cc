#include <fmt/format.h>

#include <algorithm>

#include "laketile/base/text_internal.h"
#include "laketile/base/units.h"
#include "laketile/ops/report_figures_internal.h"

namespace laketile {
namespace {

constexpr float kSide = 1000;

// A box of one value would otherwise have no size, and not be drawn.
std::string Rectangle(const KeyMap& map, const KeyMap::Box& box, std::array<float, 4> edges) {
  constexpr float kLeast = 4;
  const auto [left, right, bottom, top] = edges;
  const float width = std::max(kLeast, kSide * (right - left));
  const float height = std::max(kLeast, kSide * (top - bottom));
  return fmt::format(R"(<rect{} x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}"/>)",
                     box.is_clustered || !map.has_keys ? "" : R"( class="loose")",
                     std::min(kSide * left, kSide - width),
                     std::min(kSide * (1 - top), kSide - height), width, height);
}

std::string AxisHtml(std::string_view kind, const KeyMap::Axis& axis) {
  return fmt::format(R"(<div class="axis {}"><span>{}</span><b>{}</b><span>{}</span></div>)", kind,
                     EscapeHtml(axis.min), EscapeHtml(axis.column), EscapeHtml(axis.max));
}

std::string Picture(const std::string& up, const std::string& rectangles,
                    const std::string& across) {
  return fmt::format(
      R"(<div class="map">{0}<svg viewBox="0 0 {3} {3}" role="img" aria-label="Files as boxes in key space">{1}</svg>{2}</div>)",
      up, rectangles, across, kSide);
}

std::string Plane(const KeyMap& map, size_t x, size_t y) {
  std::string rectangles;
  for (const KeyMap::Box& box : map.boxes)
    rectangles += Rectangle(map, box, {box.lows[x], box.highs[x], box.lows[y], box.highs[y]});
  return Picture(AxisHtml("up", map.axes[y]), rectangles, AxisHtml("across", map.axes[x]));
}

// With one key, each file has a row of its own, and a sorted table is a staircase.
std::string Staircase(const KeyMap& map) {
  std::vector<KeyMap::Box> boxes = map.boxes;
  std::ranges::sort(boxes, {}, [](const KeyMap::Box& box) { return box.lows[0] + box.highs[0]; });
  const float step = 1 / static_cast<float>(boxes.size());
  std::string rectangles;
  for (size_t i = 0; i < boxes.size(); ++i) {
    const float bottom = step * static_cast<float>(i);
    rectangles +=
        Rectangle(map, boxes[i], {boxes[i].lows[0], boxes[i].highs[0], bottom, bottom + step});
  }
  return Picture(AxisHtml("up", {.column = "files"}), rectangles, AxisHtml("across", map.axes[0]));
}

std::string Caption(const KeyMap& map) {
  std::string text;
  for (const KeyMap::Axis& axis : map.axes) {
    text +=
        fmt::format("<div>A filter on <b>{}</b> reads {} the rows.</div>", EscapeHtml(axis.column),
                    axis.scan_share ? "<b>" + FormatPercent(*axis.scan_share) + "</b> of" : "all");
  }
  text += "<small>";
  if (!map.has_keys) text += "The table has no clustering keys; these are its first columns. ";
  if (map.partitions > 1)
    text += fmt::format("This is the largest of {} partitions. ", FormatCount(map.partitions));
  if (std::ssize(map.boxes) < map.files_in_partition) {
    text += fmt::format("{} of {} are drawn. ", FormatCount(std::ssize(map.boxes)),
                        CountOf(map.files_in_partition, "file"));
  }
  return text + "</small>";
}

}  // namespace

std::string EscapeHtml(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"'";
  std::string escaped;
  for (const char byte : Printable(std::string(text))) {
    if (!kSpecial.contains(byte)) {
      escaped += byte;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(byte));
    }
  }
  return escaped;
}

std::string HistogramHtml(const Histogram& histogram, std::string_view caption) {
  const int64_t most = std::max<int64_t>(1, std::ranges::max(histogram.files));
  std::string rows;
  for (size_t bin = 0; bin < Histogram::kBins; ++bin) {
    const int64_t files = histogram.files[bin];
    rows += fmt::format(R"(<tr{}><th>{}</th><td><i style="width:{}%"></i></td><td>{}</td></tr>)",
                        files > 0 ? "" : R"( class="none")", histogram.labels[bin],
                        CeilDiv(100 * files, most), FormatCount(files));
  }
  return fmt::format(R"(<table class="histogram"><caption>{}</caption>{}</table>)", caption, rows);
}

std::string KeyMapHtml(const KeyMap& map) {
  const size_t axes = map.axes.size();
  if (axes == 0) return "";
  std::string pictures = axes == 1 ? Staircase(map) : Plane(map, 0, 1);
  if (axes > 2) pictures += Plane(map, axes - 2, axes - 1);
  return fmt::format("<figure>{}<figcaption>{}</figcaption></figure>", pictures, Caption(map));
}

}  // namespace laketile
