// Reads the files of a graph or a SavedModel, and chooses its inputs and outputs.
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include "abstract/builders/tracer.h"
#include "frontend/tensorflow/checkpoint.h"
#include "frontend/tensorflow/importer.h"
#include "frontend/tensorflow/main_op.h"
#include "frontend/tensorflow/tensorflow.h"
#include "ir/limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace sorus::tensorflow {
namespace {

namespace protobuf = google::protobuf;

constexpr Diag<std::string> kBadText{"syntax-error", "{0}"};
constexpr Diag<StringRef, std::string> kNoSignature{"no-entry",
                                                    "the model has no signature '{0}'; it has: {1}"};

class FirstError final : public protobuf::io::ErrorCollector {
 public:
  explicit FirstError(StringRef text) : text_(text) {}

  void AddError(int line, int column, const std::string& message) override {
    StringRef rest = text_;
    for (int i = 0; i < line; ++i) rest = rest.substr(std::min(rest.find('\n'), rest.size()) + 1);
    if (!error)
      error = kBadText(message).At(
          rest.take_until([](char c) { return c == '\n'; }).substr(std::max(column, 0), 1));
  }

  std::optional<Error> error;

 private:
  StringRef text_;
};

constexpr unsigned char kDescriptors[] = {
#include "frontend/tensorflow/schema.inc"
};

/// Only a message with a descriptor can read text, so this makes one in a pool of its own.
std::string TextToBinary(const std::string& text, const std::string& type) {
  protobuf::FileDescriptorSet files;
  files.ParseFromArray(kDescriptors, sizeof kDescriptors);
  protobuf::DescriptorPool pool;
  pool.BuildFile(files.file(0));
  protobuf::DynamicMessageFactory factory;
  std::unique_ptr<protobuf::Message> message(factory.GetPrototype(pool.FindMessageTypeByName(type))->New());
  FirstError errors(text);
  protobuf::TextFormat::Parser parser;
  parser.AllowUnknownField(true), parser.SetRecursionLimit(limits::kModelDepth),
      parser.RecordErrorsTo(&errors);
  if (!parser.ParseFromString(text, message.get()))
    throw Error(errors.error.value_or(kBadText("invalid text")));
  return message->SerializeAsString();
}

/// The message lives as long as the pointer.
template <typename Message>
std::shared_ptr<Message> Parse(StringRef bytes, bool is_text, StringRef path, StringRef what,
                               Sources& sources) {
  auto arena = std::make_shared<protobuf::Arena>();
  std::shared_ptr<Message> message(arena, protobuf::Arena::CreateMessage<Message>(arena.get()));
  if (bytes.size() > INT_MAX) throw model::kBadModel(path, "is over 2 GB, which no such file can be");
  std::string binary;
  if (is_text) {
    const std::string& text = sources.Add(path.str(), bytes).text;
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
      throw model::kBadModel(path, "is in UTF-16; save it as UTF-8");
    bytes = binary = TextToBinary(text, message->GetTypeName());
  }
  if (message->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return message;
  throw model::kBadModel(path, Str("is not ", what, ", or has been cut off"));
}

/// The binary form, unless there is only text.
std::string PathOfSavedModel(const std::string& prefix, const FileSnapshot& files) {
  std::string binary = prefix + "saved_model.pb", text = prefix + "saved_model.pbtxt";
  if (files.Holds(binary)) return binary;
  bool is_text = files.Holds(text) || (llvm::sys::fs::exists(text) && !llvm::sys::fs::exists(binary));
  return is_text ? text : binary;
}

const schema::Signature& ChooseSignature(const schema::MetaGraph& source, StringRef wanted) {
  SmallVector<StringRef> names;
  for (const schema::MetaGraph::Entry& entry : source.signature_def())
    if (!StringRef(entry.key()).starts_with("__")) names.push_back(entry.key());
  if (wanted.empty()) wanted = names.size() == 1 ? names[0] : "serving_default";
  for (const schema::MetaGraph::Entry& entry : source.signature_def())
    if (entry.key() == wanted) return entry.value();
  llvm::sort(names);
  throw kNoSignature(wanted, names.empty() ? "none" : llvm::join(names, ", "));
}

/// By name, with output_2 before output_10.
SmallVector<const schema::Signature::Entry*> Sorted(
    const protobuf::RepeatedPtrField<schema::Signature::Entry>& ports) {
  SmallVector<const schema::Signature::Entry*> sorted(llvm::make_pointer_range(ports));
  llvm::sort(sorted,
             [](const auto* a, const auto* b) { return StringRef(a->key()).compare_numeric(b->key()) < 0; });
  return sorted;
}

model::Model ImportSignature(const schema::MetaGraph& source, std::shared_ptr<void> owner,
                             const std::string& folder, const model::Request& request) {
  const schema::Signature& signature = ChooseSignature(source, request.entry);
  Importer importer(request, source.graph_def(), std::move(owner));
  for (const auto* input : Sorted(signature.inputs())) {
    const schema::Signature::Port& port = input->value();
    importer.Feed(port.name(), input->key(), port.dtype(),
                  port.has_tensor_shape() ? &port.tensor_shape() : nullptr);
  }
  Checkpoint checkpoint(folder + "variables/variables");
  llvm::StringMap<std::string> keys = KeysOfVariables(source);
  llvm::DenseMap<StringRef, const schema::Node*> written = WritesOfMainOp(source, signature);
  for (auto [variable, assignment] : written)
    if (assignment) importer.Initialise(variable, *assignment);
  importer.restore = [&](const schema::Node& node, const Location* where) -> Node* {
    bool is_written = written.contains(node.name());
    if (!is_written && !keys.contains(node.name())) return nullptr;
    Result<Node*> value =
        is_written ? kUnsupported("a variable that the main op changes other than by one plain assignment")
                   : checkpoint.Read(keys[node.name()], importer.a);
    if (value.ok()) return *value;
    importer.a.Warn(value.error().At(where));
    const schema::Shape& shape = AttributeOf(node, "shape").shape();
    std::optional<DType> dtype = DTypeOf(AttributeOf(node, "dtype").type());
    bool is_known = dtype && !shape.unknown_rank() && ByteSize(*dtype, SizesOf(shape));
    return is_known ? importer.a.Constant(*dtype, SizesOf(shape), nullptr)
                    : request.module.Const(Opaque{dtype});
  };
  std::vector<std::string> names = request.results, values = names;
  for (const auto* output : Sorted(signature.outputs())) {
    for (auto [name, value] : llvm::zip(request.results, values))
      if (name == output->key()) value = output->value().name();
    if (request.results.empty()) names.push_back(output->key()), values.push_back(output->value().name());
  }
  return importer.Finish(names, values, false);
}

}  // namespace

Result<model::Model> ImportGraph(StringRef bytes, bool is_text, const model::Request& request) {
  return model::Catching([&] {
    auto source = Parse<schema::Graph>(bytes, is_text, request.file.name, "a GraphDef",
                                       ContextOf(request.module).sources);
    if (source->node().empty())
      throw model::kBadModel(request.file.name, "is not a GraphDef, or has no nodes");
    Importer importer(request, *source, source);
    importer.FeedPlaceholders();
    std::vector<std::string> results = request.results.empty() ? importer.Sinks() : request.results.vec();
    return importer.Finish(results, results,
                           request.results.empty() && (request.is_shape_only || results.empty()));
  });
}

Result<model::Model> ImportSavedModel(StringRef folder, const model::Request& request) {
  return model::Catching([&] {
    std::string prefix = folder.empty() || folder.ends_with("/") ? folder.str() : Str(folder, '/');
    std::string path = PathOfSavedModel(prefix, request.files);
    bool is_text = path.ends_with(".pbtxt");
    auto source = Parse<schema::SavedModel>(Must(request.files.ReadPlain(path)).bytes(), is_text, path,
                                            "a SavedModel", ContextOf(request.module).sources);
    const auto& graphs = source->meta_graphs();
    if (graphs.empty()) throw model::kBadModel(path, "is not a SavedModel, or has no graph");
    // The best is tagged "serve" and nothing else. More tags mean a variant for some device.
    auto best = llvm::min_element(graphs, [](const schema::MetaGraph& a, const schema::MetaGraph& b) {
      auto rank = [](const auto& tags) { return llvm::is_contained(tags, "serve") ? tags.size() : INT_MAX; };
      return rank(a.meta_info_def().tags()) < rank(b.meta_info_def().tags());
    });
    return ImportSignature(*best, source, prefix, request);
  });
}

}  // namespace sorus::tensorflow
