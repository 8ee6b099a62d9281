#include "frontend/tensorflow/operators.h"

#include "frontend/tensorflow/tensorflow.h"

namespace sorus::tensorflow {

const Table& Operators() {
  static const Table table{ArithmeticOperators(), ArrayOperators(), ControlOperators(),
                           FourierOperators(),    IndexOperators(), NetworkOperators()};
  return table;
}

}  // namespace sorus::tensorflow
