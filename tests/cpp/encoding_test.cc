#include <parquet/encoding.h>

#include <algorithm>
#include <set>

#include "laketile/parquet/compressor_internal.h"
#include "laketile/parquet/number_grid_internal.h"
#include "laketile/parquet/rle_internal.h"
#include "laketile/parquet/stored_page_internal.h"
#include "support.h"

namespace laketile {
namespace {

TEST(StoredPage, ServesOnlyAPageThatEndsInItsBytes) {
  std::string plain;
  for (int row = 0; row < 20'000; ++row) plain += "row " + std::to_string(row % 700);
  const auto bytes = [](std::span<const char> text) {
    return std::vector<uint8_t>(text.begin(), text.end());
  };
  const StoredPage stored(bytes(Compress(Codec::kSnappy, plain)), bytes(plain), 0, 1);
  for (const size_t levels : {0, 1, 8, 60}) {
    const std::string page = std::string(levels, 'l') + plain;
    Buffer<uint8_t> back;
    AppendUnsnapped(bytes(stored.Compress(page).value_or(Buffer<char>())), back);
    EXPECT_EQ(std::string(back.begin(), back.end()), page);
  }
  EXPECT_FALSE(stored.Compress(std::string(61, 'l') + plain));
  EXPECT_FALSE(stored.Compress(plain.substr(1)));
  plain[plain.size() / 2] = '!';
  EXPECT_FALSE(stored.Compress(plain));
}

TEST(AppendRle, IsReadBackByParquetsDecoderAtEveryWidth) {
  auto random = Seeded(4);
  for (unsigned round = 0; round < 320; ++round) {
    const unsigned width = 1 + (round % 32);
    std::vector<uint32_t> values;
    for (size_t runs = 1 + (random() % 40); runs > 0; --runs)
      values.insert(values.end(), random() % 3 == 0 ? random() % 70 : 1, random() >> (64 - width));
    Buffer<char> page(1, static_cast<char>(width));
    AppendRle(values, width, page);

    const auto count = static_cast<int>(values.size());
    const auto decoder = parquet::MakeDictDecoder<parquet::Int32Type>();
    decoder->SetData(count, reinterpret_cast<const uint8_t*>(page.data()),
                     static_cast<int>(page.size()));
    std::vector<uint32_t> decoded(count);
    ASSERT_EQ(decoder->DecodeIndices(count, reinterpret_cast<int32_t*>(decoded.data())), count);
    ASSERT_EQ(decoded, values);
  }
}

TEST(NumberGrid, GivesTheSortedDistinctValuesAndTheirIndices) {
  auto random = Seeded(5);
  for (const Number step : {1L, 3L, 1'000'000L, 1L << 53U}) {
    std::vector<Number> values(500);
    for (Number& value : values) value = 7 + ((static_cast<Number>(random() % 2000) - 1000) * step);
    NumberGrid grid = NumberGrid::Fit(values).value_or(NumberGrid{});
    const Buffer<Number> entries = grid.Compact(values.size()).value_or(Buffer<Number>());
    ASSERT_TRUE(std::ranges::equal(entries, std::set(values.begin(), values.end())));
    for (size_t i = 0; i < values.size(); ++i) ASSERT_EQ(entries[grid.places[i]], values[i]);
  }
}

TEST(NumberGrid, DeclinesWhereOneValueIsOffTheGrid) {
  std::vector<Number> values(1000);
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Number>(i) * 1'000'000;
  ++values[501];
  EXPECT_FALSE(NumberGrid::Fit(values).has_value());
}

}  // namespace
}  // namespace laketile
