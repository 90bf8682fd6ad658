// mlir-opt's main loop, with a filter between reading the input and parsing it.
//
// `spirvane opt` runs this. It follows upstream's MlirOptMain, but reads the
// input itself, so that Rust can refuse the text or upgrade an old spelling.

#include "shim.h"

#include "mlir/CAPI/Support.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;
using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

static int fail(const std::string &message) {
  llvm::errs() << message << "\n";
  return EXIT_FAILURE;
}

static void replaceText(MlirStringRef text, void *data) {
  Buffer &buffer = *static_cast<Buffer *>(data);
  buffer = llvm::MemoryBuffer::getMemBufferCopy(unwrap(text),
                                                buffer->getBufferIdentifier());
}

void spirvaneSetVersion(MlirStringRef line) {
  llvm::cl::SetVersionPrinter([line](raw_ostream &output) {
    output << unwrap(line) << "\n";
    llvm::cl::PrintVersionMessage();
  });
}

int spirvaneOptMain(int argc, char **argv, void (*registerPasses)(void),
                    SpirvaneInputCheck check, SpirvaneInputFilter filter) {
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllGPUToLLVMIRTranslations(registry);
  registerAllPasses();
  registerPasses();

  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "mlir-opt with spirvane's passes built in\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  // These two options read no input, so upstream handles them.
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  llvm::InitLLVM llvmProcess(argc, argv);
  llvm::setBugReportMsg("This is a bug in spirvane or in MLIR.\n");
  if (inputPath == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading standard input; end it with ctrl-d)\n";

  std::string error;
  Buffer input = openInputFile(inputPath, &error);
  if (!input)
    return fail(error);
  if (!check(wrap(input->getBuffer()), wrap(input->getBufferIdentifier())))
    return EXIT_FAILURE;
  filter(wrap(input->getBuffer()), replaceText, &input);

  std::unique_ptr<llvm::ToolOutputFile> output =
      openOutputFile(outputPath, &error);
  if (!output)
    return fail(error);
  if (failed(MlirOptMain(output->os(), std::move(input), registry, config)))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
