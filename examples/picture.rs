//! Draws `docs/console.svg`: runs the demo in a pseudo-terminal, and copies its screen cell by cell.
//!
//! `cargo run --example picture`, or with `-- --help` for other screens and themes.

use std::{
    env,
    error::Error,
    fmt::Write as _,
    fs,
    io::{Read, Write},
    path::PathBuf,
    process::ExitCode,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use clap::Parser;
use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use vt100::{Cell, Color, Screen};

/// Set for the copy of this program that stands in for the `holdover` binary.
const AS_HOLDOVER: &str = "PICTURE_RUNS_HOLDOVER";
const PATIENCE: Duration = Duration::from_secs(120);
const END_OF_FRAME: &[u8] = b"\x1b[?2026l";

const CELL_WIDTH: u16 = 9;
const CELL_HEIGHT: u16 = 19;
const PADDING: u16 = 12;
/// The colours of the imagined terminal: its ink, its paper, and its first eight.
const INK: &str = "#d8dee9";
const PAPER: &str = "#171b22";
const PALETTE: [&str; 8] = ["#171b22", "#f07178", "#8fd18b", "#ebc275", "#6ea8fe", "#c792ea", "#67cfe0", INK];

#[derive(Parser)]
struct Args {
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/console.svg"))]
    out: PathBuf,
    #[arg(long, default_value = "default")]
    theme: String,
    #[arg(long, default_value_t = 140)]
    columns: u16,
    #[arg(long, default_value_t = 34)]
    rows: u16,
    /// Keys to press, and words to wait for after them. \r is Enter
    #[arg(value_name = "KEYS=WORDS", default_values = ["=1,400 retries", "a=Type 1400", "1400=: 1400", r"\r=Approved", "=So far", r"\r=Going out", "= 7s left"])]
    steps: Vec<String>,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    if env::var_os(AS_HOLDOVER).is_some() {
        return Ok(holdover::run());
    }
    let args = Args::parse();
    fs::write(&args.out, svg(&capture(&args)?)?)?;
    Ok(ExitCode::SUCCESS)
}

fn capture(args: &Args) -> Result<Screen, Box<dyn Error>> {
    let pty =
        native_pty_system().openpty(PtySize { rows: args.rows, cols: args.columns, ..PtySize::default() })?;
    let mut demo = CommandBuilder::new(env::current_exe()?);
    demo.args(["demo", "--theme", &args.theme]);
    demo.env(AS_HOLDOVER, "1");
    demo.env("LC_ALL", "C.UTF-8");
    let mut demo = pty.slave.spawn_command(demo)?;
    drop(pty.slave);
    let mut output = pty.master.try_clone_reader()?;
    let mut keyboard = pty.master.take_writer()?;
    let (sender, chunks) = mpsc::channel();
    thread::spawn(move || {
        let mut chunk = [0; 1 << 16];
        while let Ok(length @ 1..) = output.read(&mut chunk) {
            _ = sender.send(chunk[..length].to_vec());
        }
    });

    let mut terminal = vt100::Parser::new(args.rows.try_into()?, args.columns.try_into()?, 0);
    let mut is_whole = false;
    for step in &args.steps {
        let (keys, words) = step.split_once('=').ok_or("write each step as KEYS=WORDS")?;
        keyboard.write_all(keys.replace(r"\r", "\r").as_bytes())?;
        let start = Instant::now();
        while !(is_whole && terminal.screen().contents().contains(words)) {
            let Ok(chunk) = chunks.recv_timeout(PATIENCE.saturating_sub(start.elapsed())) else {
                eprintln!("{}", terminal.screen().contents());
                return Err(format!("the console never showed {words:?}").into());
            };
            terminal.process(&chunk);
            is_whole = chunk.ends_with(END_OF_FRAME);
        }
    }
    // This hangs up, which lets the demo clear up after itself.
    demo.kill()?;
    demo.wait()?;
    Ok(terminal.screen().clone())
}

fn colour(colour: Color, default: &str) -> String {
    let rgb = |r: u8, g: u8, b: u8| format!("#{r:02x}{g:02x}{b:02x}");
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    match colour {
        Color::Default => default.to_owned(),
        Color::Idx(index @ ..16) => PALETTE[usize::from(index % 8)].to_owned(),
        Color::Idx(index @ 16..232) => {
            rgb(level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6))
        }
        Color::Idx(index) => {
            let grey = 8 + 10 * (index - 232);
            rgb(grey, grey, grey)
        }
        Color::Rgb(r, g, b) => rgb(r, g, b),
    }
}

/// Returns a cell's background colour, and the SVG attributes of its text.
fn style(cell: &Cell) -> (String, String) {
    let mut ink = colour(cell.fgcolor(), INK);
    let mut paper = colour(cell.bgcolor(), PAPER);
    if cell.inverse() {
        std::mem::swap(&mut ink, &mut paper);
    }
    let mut extras = String::new();
    if cell.bold() {
        extras += r#" font-weight="bold""#;
    }
    if cell.dim() {
        extras += r#" opacity=".58""#;
    }
    if cell.underline() {
        extras += r#" text-decoration="underline""#;
    }
    (paper, format!(r#"color="{ink}"{extras}"#))
}

/// Lines and blocks are drawn as shapes, as terminals do, so that they join whatever the font.
fn shape(symbol: &str, x: u16, y: u16) -> Option<String> {
    let middle = f32::from(x) + f32::from(CELL_WIDTH) / 2.0;
    let centre = f32::from(y) + f32::from(CELL_HEIGHT) / 2.0;
    let right = x + CELL_WIDTH;
    let bottom = y + CELL_HEIGHT;
    let line = |path: String| format!(r#"<path d="{path}" fill="none" stroke="currentColor"/>"#);
    let corner = |from: u16, to: u16| {
        line(format!(
            "M{from} {centre}Q{middle} {centre} {middle} {}V{to}",
            (centre * 2.0 + f32::from(to)) / 3.0
        ))
    };
    let block = |eighths: u16, opacity: f32| {
        let height = (CELL_HEIGHT - 4) * eighths / 8;
        format!(
            r#"<rect x="{x}" y="{}" width="{CELL_WIDTH}" height="{height}" fill-opacity="{opacity}"/>"#,
            bottom - 2 - height
        )
    };
    Some(match symbol.chars().next()? {
        '─' => line(format!("M{x} {centre}H{right}")),
        '━' => format!(r#"<rect x="{x}" y="{}" width="{CELL_WIDTH}" height="3"/>"#, centre - 1.5),
        '│' => line(format!("M{middle} {y}V{bottom}")),
        '╭' => corner(right, bottom),
        '╮' => corner(x, bottom),
        '╰' => corner(right, y),
        '╯' => corner(x, y),
        '░' => block(8, 0.25),
        bar @ '▁'..='█' => block(bar as u16 - '▀' as u16, 1.0),
        _ => return None,
    })
}

fn svg(screen: &Screen) -> Result<String, std::fmt::Error> {
    let rows = screen.size().0.get();
    let columns = screen.size().1.get();
    let width = columns * CELL_WIDTH + 2 * PADDING;
    let height = rows * CELL_HEIGHT + 2 * PADDING;
    let background = screen.cell(0, 0).map_or(PAPER.to_owned(), |cell| style(cell).0);
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" font-size="15" font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace">
<title>Holdover's console, on the demo</title>
<rect width="{width}" height="{height}" rx="8" fill="{background}"/>
"#
    );
    for row in 0..rows {
        let y = PADDING + row * CELL_HEIGHT;
        let cells = (0..columns)
            .filter_map(|column| Some((PADDING + column * CELL_WIDTH, screen.cell(row, column)?)));
        let cells: Vec<_> = cells.collect();
        for run in cells.chunk_by(|a, b| style(a.1) == style(b.1)) {
            let (paper, ink) = style(run[0].1);
            if paper != background {
                let x = run[0].0;
                let width = run.len() as u16 * CELL_WIDTH;
                write!(
                    svg,
                    r#"<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{paper}"/>"#
                )?;
            }
            let mut drawn = String::new();
            let is_word = |(x, cell): &(u16, &Cell)| {
                !cell.contents().trim().is_empty() && shape(cell.contents(), *x, y).is_none()
            };
            for word in run.chunk_by(|a, b| is_word(a) && is_word(b)) {
                let x = word[0].0;
                let text: String = word.iter().map(|(_, cell)| cell.contents()).collect();
                if let Some(shape) = shape(&text, x, y) {
                    drawn += &shape;
                } else if is_word(&word[0]) {
                    let text = text.replace('&', "&amp;").replace('<', "&lt;");
                    let length = word.len() as u16 * CELL_WIDTH;
                    write!(drawn, r#"<text x="{x}" y="{}" textLength="{length}">{text}</text>"#, y + 14)?;
                }
            }
            if !drawn.is_empty() {
                write!(svg, r#"<g fill="currentColor" {ink}>{drawn}</g>"#)?;
            }
        }
        svg.push('\n');
    }
    Ok(svg + "</svg>\n")
}
