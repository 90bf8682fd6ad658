// Presents a Rust pass to MLIR as one with options and a command-line flag.
//
// MLIR's C API can neither declare options nor register a pass. So registry.rs
// describes each pass as a SpirvanePass, and RustPass declares its options,
// passes their values to Rust as text, and forwards each run.

#include "shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/Support/Allocator.h"

using namespace mlir;

namespace {

std::string toText(bool value) { return value ? "true" : "false"; }
std::string toText(int value) { return std::to_string(value); }
std::string toText(const std::string &value) { return value; }

std::optional<StringRef> anchorOf(const SpirvanePass &pass) {
  if (pass.anchor.length == 0)
    return std::nullopt;
  return unwrap(pass.anchor);
}

class RustPass final : public Pass {
public:
  explicit RustPass(const SpirvanePass &pass)
      : Pass(TypeID::getFromOpaquePointer(&pass), anchorOf(pass)), pass(pass),
        instance(nullptr, pass.destroy) {
    for (const SpirvaneOption &option : ArrayRef(pass.options, pass.optionCount))
      addOption(option);
  }

  StringRef getName() const override { return unwrap(pass.name); }
  StringRef getArgument() const override { return unwrap(pass.argument); }
  StringRef getDescription() const override { return unwrap(pass.summary); }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, math::MathDialect,
                    memref::MemRefDialect, scf::SCFDialect, spirv::SPIRVDialect,
                    vector::VectorDialect>();
  }

  LogicalResult
  initializeOptions(StringRef text,
                    function_ref<LogicalResult(const Twine &)> report) override {
    if (failed(Pass::initializeOptions(text, report)))
      return failure();
    return instantiate(report);
  }

private:
  bool canScheduleOn(RegisteredOperationName name) const override {
    return !getOpName() || name.getStringRef() == *getOpName();
  }

  // Pass::clone copies the option values after this returns, so a clone makes
  // its Rust instance only when it is first run.
  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<RustPass>(pass);
  }

  void runOnOperation() override {
    auto report = [&](const Twine &message) -> LogicalResult {
      return emitError(getOperation()->getLoc(), message);
    };
    if (!instance && failed(instantiate(report)))
      return signalPassFailure();
    if (!pass.run(instance.get(), wrap(getOperation())))
      signalPassFailure();
  }

  void addOption(const SpirvaneOption &option) {
    StringRef initial = unwrap(option.defaultValue);
    switch (option.kind) {
    case SpirvaneOptionBool:
      return addOption(option, initial == "true");
    case SpirvaneOptionInt:
      return addOption(option, std::atoi(initial.str().c_str()));
    case SpirvaneOptionText:
      return addOption(option, initial.str());
    }
  }

  template <typename T>
  void addOption(const SpirvaneOption &declared, T initial) {
    auto option = std::make_shared<Option<T>>(
        *this, unwrap(declared.argument), llvm::cl::desc(unwrap(declared.help)),
        llvm::cl::init(initial));
    optionValues.push_back([option] { return toText(option->getValue()); });
  }

  // Makes the Rust instance from the current values of the options.
  LogicalResult instantiate(function_ref<LogicalResult(const Twine &)> report) {
    std::vector<std::string> texts;
    for (const auto &value : optionValues)
      texts.push_back(value());
    std::vector<MlirStringRef> values;
    for (StringRef text : texts)
      values.push_back(wrap(text));

    std::string error;
    auto append = [](MlirStringRef piece, void *error) {
      *static_cast<std::string *>(error) += unwrap(piece);
    };
    instance.reset(pass.create(pass.entry, values.data(), append, &error));
    return instance ? success() : report(error);
  }

  const SpirvanePass &pass;
  // Each function owns one option, and returns its value as text.
  std::vector<std::function<std::string()>> optionValues;
  std::unique_ptr<void, void (*)(void *)> instance;
};

} // namespace

void spirvaneRegisterPass(const SpirvanePass *given) {
  // The descriptions are never freed, because a pass may still use one while
  // static destructors run.
  static auto *storage = new llvm::BumpPtrAllocator;
  auto *pass = new (*storage) SpirvanePass(*given);
  pass->options =
      ArrayRef(given->options, given->optionCount).copy(*storage).data();

  PassAllocatorFunction allocate = [pass] {
    return std::make_unique<RustPass>(*pass);
  };
  const PassInfo *existing = PassInfo::lookup(unwrap(pass->argument));
  if (!existing)
    return registerPass(allocate);

  // Registering a name twice is fatal, and a pass that a plugin adds gets no
  // command-line flag, so upstream's entry is overwritten in place. The
  // command-line parser points into that entry's argument and description.
  // Copying equal text over them keeps their buffers, which a move would not.
  const PassInfo ours(existing->getPassArgument(),
                      existing->getPassDescription(), allocate);
  *const_cast<PassInfo *>(existing) = ours;
}
