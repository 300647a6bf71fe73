// Reads the values of a JSON or YAML stream, and says what anything else is.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ingest/json_splitter.h"
#include "model/file.h"
#include "model/yaml.h"

namespace reckon {

class ValueReader {
 public:
  explicit ValueReader(ByteSource source);

  // Reads no more of the source than the value needs. Nothing at the end. Throws kBadInput and kTooLarge.
  std::optional<StreamValue> Next();
  // Where the latest value or error is.
  std::size_t line() const { return yaml_error_line_.value_or(splitter_.line()); }

 private:
  void Start();
  std::string_view ReadSome();
  std::optional<StreamValue> NextFromYaml();

  ByteSource source_;
  std::unique_ptr<char[]> chunk_;
  bool started_ = false;
  bool ended_ = false;
  JsonSplitter splitter_;
  std::string yaml_start_;
  std::unique_ptr<YamlToJson> yaml_;
  std::optional<std::size_t> yaml_error_line_;
};

}  // namespace reckon
