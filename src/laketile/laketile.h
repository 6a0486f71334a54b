#pragma once

// The public interface.
// IWYU pragma: begin_exports
#include "laketile/base/error.h"
#include "laketile/base/units.h"
#include "laketile/base/version.h"
#include "laketile/ops/change.h"
#include "laketile/ops/checkpoint.h"
#include "laketile/ops/cluster_by.h"
#include "laketile/ops/demo_table.h"
#include "laketile/ops/describe.h"
#include "laketile/ops/executors.h"
#include "laketile/ops/health.h"
#include "laketile/ops/maintain.h"
#include "laketile/ops/optimize.h"
#include "laketile/ops/properties.h"
#include "laketile/ops/quality.h"
#include "laketile/ops/read.h"
#include "laketile/ops/report.h"
#include "laketile/ops/result_json.h"
#include "laketile/ops/table_name.h"
#include "laketile/ops/vacuum.h"
#include "laketile/ops/vorder_file.h"
#include "laketile/ops/write.h"
#include "laketile/sql/session.h"
#include "laketile/storage/object_client.h"
// IWYU pragma: end_exports
