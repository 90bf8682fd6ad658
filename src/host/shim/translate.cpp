// mlir-translate's main loop, with our translations under upstream's flags.
//
// `spirvane translate` runs this. MLIR parses the command line, and parses and
// prints the text. Rust reads and writes the binaries, through the callbacks in
// SpirvaneTranslations.

#include "shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/Tools/ParseUtilities.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

// Returns the binary of `op`, or nothing after an error has been reported.
static std::optional<std::string> write(SpirvaneTranslations translations,
                                        Operation *op, bool debugLines) {
  std::optional<std::string> binary;
  auto keep = [](MlirStringRef bytes, void *binary) {
    *static_cast<std::optional<std::string> *>(binary) = unwrap(bytes).str();
  };
  translations.serialize(wrap(op), debugLines, keep, &binary);
  return binary;
}

// Freeing the IR takes as long as writing it. If the process is
// about to end, leave that to the system.
static void abandonIfLast(Operation *op) {
  auto &options = llvm::cl::getRegisteredOptions();
  // All the translations' flags are values of one option, so this counts the
  // translations that were asked for, whichever they are.
  if (options["serialize-spirv"]->getNumOccurrences() == 1 &&
      options["split-input-file"]->getNumOccurrences() == 0) {
    static Region *abandoned = new Region;
    abandoned->takeBody(op->getRegion(0));
  }
}

// Writes `binary` to a new file whose path starts with `prefix`.
static LogicalResult saveCopy(Operation *op, StringRef binary,
                              const std::string &prefix) {
  int descriptor;
  SmallString<128> path;
  std::error_code error = llvm::sys::fs::createUniqueFile(
      prefix + "%%%%%%%%.spv", descriptor, path);
  if (!error) {
    llvm::raw_fd_ostream file(descriptor, /*shouldClose=*/true);
    file << binary;
    file.close();
    if ((error = file.error()))
      (void)llvm::sys::fs::remove(path);
    file.clear_error();
  }
  if (error)
    return emitError(op->getLoc())
           << "cannot write a validation file with the prefix '" << prefix
           << "': " << error.message();
  return success();
}

// Hides from --help the options that libLLVM registers as it is loaded, which
// are all the options when this is called. None affects these translations,
// though each is still accepted.
static void hideLlvmOptions() {
  for (auto &entry : llvm::cl::getRegisteredOptions()) {
    llvm::cl::Option *option = entry.second;
    if (option->ArgStr != "help" && option->ArgStr != "version" &&
        option->getOptionHiddenFlag() == llvm::cl::NotHidden)
      option->setHiddenFlag(llvm::cl::Hidden);
  }
}

using FromMlir = std::function<LogicalResult(Operation *, raw_ostream &)>;

// Registers a translation from MLIR text, as upstream's
// TranslateFromMLIRRegistration does, but calls `check` before parsing.
static void registerFromMlir(StringRef flag, StringRef help,
                             SpirvaneInputCheck check, FromMlir translate) {
  TranslateRegistration(
      flag, help,
      [=](const std::shared_ptr<llvm::SourceMgr> &sources, raw_ostream &output,
          MLIRContext *context) -> LogicalResult {
        auto *input = sources->getMemoryBuffer(sources->getMainFileID());
        if (!check(wrap(input->getBuffer()), wrap(input->getBufferIdentifier())))
          return failure();
        DialectRegistry registry;
        registry.insert<spirv::SPIRVDialect>();
        context->appendDialectRegistry(registry);
        auto *isBare = static_cast<llvm::cl::opt<bool> *>(
            llvm::cl::getRegisteredOptions()["no-implicit-module"]);
        OwningOpRef<Operation *> op =
            parseSourceFileForTool(sources, context, !isBare->getValue());
        return op ? translate(op.get(), output) : failure();
      });
}

int spirvaneTranslateMain(int argc, char **argv, SpirvaneInputCheck check,
                          SpirvaneTranslations translations) {
  hideLlvmOptions();
  static llvm::cl::opt<bool> structurize(
      "spirv-structurize-control-flow", llvm::cl::init(true),
      llvm::cl::desc("Read merge instructions as spirv.mlir.selection and "
                     "spirv.mlir.loop (default true)"));
  static llvm::cl::opt<std::string> prefix(
      "spirv-save-validation-files-with-prefix",
      llvm::cl::desc("Also write each binary to a new file whose path starts "
                     "with this"));

  auto read = [=](StringRef binary, StringRef name, MLIRContext *context,
                  raw_ostream &output) {
    context->loadDialect<spirv::SPIRVDialect>();
    OwningOpRef<Operation *> module = unwrap(translations.deserialize(
        wrap(context), wrap(binary), wrap(name), structurize));
    if (!module)
      return failure();
    module->print(output, OpPrintingFlags().assumeVerified());
    abandonIfLast(module.get());
    return success();
  };
  auto roundTrip = [=](bool debugLines) {
    return [=](Operation *op, raw_ostream &output) -> LogicalResult {
      auto binary = write(translations, op, debugLines);
      if (!binary)
        return failure();
      // The binary is read in a new context, because the first one already has
      // a body for each named struct.
      MLIRContext fresh(MLIRContext::Threading::DISABLED);
      return read(*binary, "<round trip>", &fresh, output);
    };
  };

  registerFromMlir(
      "serialize-spirv", "Write a spirv.module as a SPIR-V binary", check,
      [=](Operation *op, raw_ostream &output) -> LogicalResult {
        auto binary = write(translations, op, /*debugLines=*/false);
        if (!binary)
          return failure();
        abandonIfLast(op);
        output << *binary;
        return prefix.empty() ? success() : saveCopy(op, *binary, prefix);
      });
  TranslateRegistration deserialize(
      "deserialize-spirv", "Read a SPIR-V binary as a spirv.module",
      [=](const std::shared_ptr<llvm::SourceMgr> &sources, raw_ostream &output,
          MLIRContext *context) {
        auto *input = sources->getMemoryBuffer(sources->getMainFileID());
        return read(input->getBuffer(), input->getBufferIdentifier(), context,
                    output);
      });
  registerFromMlir("test-spirv-roundtrip",
                   "Write a spirv.module and read it back", check,
                   roundTrip(false));
  registerFromMlir("test-spirv-roundtrip-debug",
                   "The same, with locations as debug lines", check,
                   roundTrip(true));
  return failed(mlirTranslateMain(
      argc, argv, "mlir-translate's SPIR-V translations, by spirvane\n"));
}
