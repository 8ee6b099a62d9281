// GoogleTest matchers for modules.
#pragma once

#include "workbench/matchers.h"
