// Programs that the library cannot be loaded into.
#include "pools/planned.h"

namespace refprof {
namespace {

class Unloadable : public testing::Test {
 protected:
  Unloadable() { Planner(subject).pool_at_site().save(here); }

  /// Returns the program's path.
  std::string compile(const std::string& name, Words words,
                      const std::string& source = REFPROF_SOURCE_DIR
                      "/tests/pools/programs/greeter.c") const {
    words.insert(words.end(), {source, "-o", name});
    EXPECT_THAT(run_and_capture({words, {}, here.path("")}), Prints(""));
    return here.path(name);
  }
  void write_executable(const std::string& name, const std::string& bytes) const {
    here.write(name, bytes);
    std::filesystem::permissions(here.path(name), std::filesystem::perms::owner_all);
  }
  CapturedRun run(const Words& program, const std::string& preloads = "") const {
    Words words{"run", "--plan", "a.plan", "--"};
    words.insert(words.end(), program.begin(), program.end());
    Command command = here.command(words);
    command.environment["PATH"] = here.path("") + ":/usr/bin:/bin";
    // A sanitizer's search for leaks fails where ptrace is forbidden.
    command.environment["ASAN_OPTIONS"] = "detect_leaks=0";
    if (!preloads.empty()) command.environment["LD_PRELOAD"] = preloads;
    return run_and_capture(command);
  }
  /// Started by `run`, by a wrapper, and as a script's interpreter.
  void expect_one_warning(const std::string& program, const std::string& cause) const {
    SCOPED_TRACE(program);
    EXPECT_THAT(run({program, "hi"}), WarnsOnce("hi", {program, cause, "runs unchanged"}));
    EXPECT_THAT(run({"sh", "-c", "$0 h; $0 i", program}), WarnsOnce("hi", {program, cause}));
    write_executable("script", "#! " + program + " hi\n");
    EXPECT_THAT(run({"./script"}), WarnsOnce("hi", {"interpreter " + program, cause}));
    EXPECT_THAT(run({"env", "script"}), WarnsOnce("hi", {"interpreter " + program, cause}));
  }

  const Workspace here;
  const std::string subject = built("pools_subject");
  const std::string starter = built("pools_starter");
};

TEST_F(Unloadable, EachKindRunsUnchangedWithOneWarning) {
  expect_one_warning(compile("musl", {"musl-gcc"}), "another C library");
  expect_one_warning(compile("static", {"musl-gcc", "-static"}), "statically linked");
  expect_one_warning(compile("static-pie", {"gcc", "-static-pie"}), "statically linked");
  expect_one_warning(compile("asan", {"gcc", "-fsanitize=address"}), "sanitizer");
  expect_one_warning(compile("inside", {"gcc", "-fsanitize=thread", "-static-libtsan"}),
                     "sanitizer");
  const Command by_hand{{here.path("inside"), "hi"},
                        {{"LD_PRELOAD", POOLS_LIBRARY}, {"REFPROF_POOLS", "all-sites"}}};
  EXPECT_THAT(run_and_capture(by_hand), WarnsOnce("hi", {"its own malloc"}));
}

TEST_F(Unloadable, AnOldGlibcIsToldByTheVersionsOfItsLoader) {
  here.write("loader.c",
             "void _start(void) { __asm__(\"mov $60, %eax; mov $0, %edi; syscall\"); }");
  here.write("versions", "GLIBC_2.2.5 { }; GLIBC_PRIVATE { _start; };");
  const std::string loader =
      compile("loader", {"gcc", "-shared", "-nostdlib", "-Wl,-e,_start,--version-script=versions"},
              "loader.c");
  EXPECT_THAT(run({compile("old", {"gcc", "-Wl,-I," + loader})}),
              WarnsOnce("", {"older than 2.35"}));
}

TEST_F(Unloadable, AProgramOf32BitsIsToldByItsHeader) {
  here.write("exit.s", ".globl _start; _start: mov $1, %eax; mov $0, %ebx; int $0x80\n");
  const std::string program = compile("narrow", {"gcc", "-m32", "-nostdlib", "-static"}, "exit.s");
  // Not every kernel runs it.
  EXPECT_THAT(run({"env", program}).err, HasAll({"narrow is not an x86-64 program"}));
}

TEST_F(Unloadable, ALoaderThatIsRunAsAProgramIsNotCalledStatic) {
  EXPECT_THAT(run({"/lib/ld-musl-x86_64.so.1", compile("musl", {"musl-gcc"}), "hi"}),
              WarnsOnce("hi", {"another C library"}));
  EXPECT_THAT(here.run({"run", "--all-sites", "--", "/lib64/ld-linux-x86-64.so.2", subject, "one"}),
              Prints("one=1 "));
}

TEST_F(Unloadable, EveryWayToStartOneLeavesTheLibraryOut) {
  const std::string musl = compile("musl", {"musl-gcc"});
  for (const char* function : {"execve", "execv", "execvp", "execvpe", "execl", "execle", "execlp",
                               "fexecve", "execveat", "posix_spawn", "posix_spawnp"}) {
    SCOPED_TRACE(function);
    EXPECT_THAT(run({starter, function, musl, "preloads"}), WarnsOnce("none", {"another C"}));
  }
  EXPECT_THAT(run({starter, "posix_spawn", subject, "one"}), Prints("one=1 "));
  // The library is loaded then, and stands aside.
  EXPECT_THAT(run({starter, "syscall", musl, "hi"}), WarnsOnce("hi", {"musl: it uses another C"}));
}

TEST_F(Unloadable, ASanitizerIsFoundBehindTheLoaderAndInAnotherFolder) {
  std::filesystem::create_directory(here.path("sub"));
  const std::string asan = compile("sub/asan", {"gcc", "-fsanitize=address"});
  const std::string loader = "/lib64/ld-linux-x86-64.so.2";
  for (const Words& program :
       {Words{loader, asan, "hi"},
        Words{"env", loader, "--inhibit-cache", "--argv0", "a", asan, "hi"},
        Words{starter, "chdir", "sub/asan", "hi"}, Words{starter, "fchdir", "sub/asan", "hi"}}) {
    EXPECT_THAT(run(program), WarnsOnce("hi", {"sanitizer"})) << program[1];
  }
}

TEST_F(Unloadable, OtherPreloadsStayAndThePlanStillReachesItsProgram) {
  const std::string musl = compile("musl", {"musl-gcc"});
  EXPECT_THAT(run({"sh", "-c", "$0 preloads; $1 one", musl, subject}, "libm.so.6"),
              WarnsOnce("libm.so.6one=1 ", {musl}));
}

TEST_F(Unloadable, ThePlanPassesThroughWrappersThatMakeBareSystemCalls) {
  const std::string sources = REFPROF_SOURCE_DIR "/tests/pools/programs/";
  const Command build_go{{"go", "build", "-o", "in-go", sources + "wrapper.go"},
                         {{"GOCACHE", here.path("cache")}, {"GOPATH", here.path("go")}},
                         here.path("")};
  ASSERT_THAT(run_and_capture(build_go), Prints(""));
  for (const std::string& wrapper :
       {here.path("in-go"), compile("dynamic", {"gcc", "-O2"}, sources + "bare_starter.c"),
        compile("static", {"musl-gcc", "-O2", "-static"}, sources + "bare_starter.c")}) {
    EXPECT_THAT(run({wrapper, subject, "one"}), Prints("one=1 ")) << wrapper;
  }
  EXPECT_THAT(here.run({"run", "--all-sites", "--", "./static", subject, "one"}),
              WarnsOnce("one=1 ", {"statically linked"}));
}

TEST_F(Unloadable, TuneNamesTheOtherCLibrary) {
  const CapturedRun tuning =
      here.run({"tune", "--no-measure", "-o", "new", "--", compile("musl", {"musl-gcc"})});
  EXPECT_THAT(tuning, IsRefusal({here.path("musl") + " uses another C library"}));
}

TEST_F(Unloadable, TheHelpersOfThePlansProgramGetNoWarning) {
  Planner planner(starter);
  planner.pool({{{{0, 0x10}}}}).save(here);
  EXPECT_THAT(run({starter, "posix_spawn", compile("musl", {"musl-gcc"}), "hi"}), Prints("hi"));
}

}  // namespace
}  // namespace refprof
