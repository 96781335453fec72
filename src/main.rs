fn main() -> std::process::ExitCode {
    holdover::run()
}
