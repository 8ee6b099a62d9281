// The translators of TensorFlow's operators, by family.
#pragma once

#include "frontend/model/common.h"

namespace sorus::tensorflow {

using namespace model;
using Family = ArrayRef<Translator>;

Family ArithmeticOperators();
Family ArrayOperators();
Family ControlOperators();
Family FourierOperators();
Family IndexOperators();
Family NetworkOperators();

}  // namespace sorus::tensorflow
