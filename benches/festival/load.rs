//! The load generator: ready-made requests over kept-alive connections, on one thread.

use std::{
    cell::RefCell,
    collections::hash_map::{Entry, HashMap},
    net::SocketAddr,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::future::try_join_all;
use memchr::memmem;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    runtime::Builder,
    time::{sleep_until, timeout},
};

use crate::{Result, table::Timings};

const ANSWER_WITHIN: Duration = Duration::from_secs(60);

/// One HTTP request, ready to be written.
#[derive(Clone)]
pub struct Post {
    pub to: SocketAddr,
    pub request: Bytes,
    /// Whether it is paced and timed. Others, such as registrations, go along in their turn.
    pub timed: bool,
}

impl Post {
    pub fn new(to: SocketAddr, path: &str, header: &str, body: &str, timed: bool) -> Self {
        let request = format!(
            "POST {path} HTTP/1.1\r\nHost: holdover.example\r\nAccept: */*\r\nUser-Agent: facebookexternalua\r\n\
             Content-Type: application/json\r\n{header}\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        Self { to, request: request.into(), timed }
    }
}

/// How a run of posts was answered.
#[derive(Default)]
pub struct LoadResult {
    pub latencies: Timings,
    /// Answers other than 200.
    pub refused: u64,
}

impl LoadResult {
    pub fn none_refused(self) -> Result<Self> {
        if self.refused == 0 { Ok(self) } else { Err(format!("{} posts were refused", self.refused).into()) }
    }
}

/// Each connection posts again as soon as it has its answer.
pub fn flood(posts: impl Iterator<Item = Post>, connections: usize) -> Result<LoadResult> {
    drive(posts.map(|post| (post, None)), connections)?.none_refused()
}

/// Posts on a fixed schedule. Latency counts from when each was due, so a stall hides nothing.
pub fn pace(posts: impl Iterator<Item = Post>, a_second: u64, connections: usize) -> Result<LoadResult> {
    let began = Instant::now() + Duration::from_millis(50);
    let mut slot = 0;
    let scheduled = posts.map(|post| {
        slot += u64::from(post.timed);
        (post, Some(began + Duration::from_nanos(slot * 1_000_000_000 / a_second)))
    });
    drive(scheduled, connections)
}

fn drive(posts: impl Iterator<Item = (Post, Option<Instant>)>, connections: usize) -> Result<LoadResult> {
    let posts = RefCell::new(posts.fuse());
    let outcome = RefCell::new(LoadResult::default());
    let next = || posts.borrow_mut().next();
    let connection = async || -> Result {
        let mut streams = HashMap::new();
        let mut answer = Vec::with_capacity(1024);
        while let Some((post, due)) = next() {
            // A connection that is seldom used would be closed as idle.
            streams.retain(|to, _| !post.timed || *to == post.to);
            let stream = match streams.entry(post.to) {
                Entry::Occupied(open) => open.into_mut(),
                Entry::Vacant(place) => {
                    let stream = TcpStream::connect(post.to).await?;
                    stream.set_nodelay(true)?;
                    place.insert(stream)
                }
            };
            if let Some(due) = due {
                sleep_until(due.into()).await;
            }
            let began = due.unwrap_or_else(Instant::now);
            let accepted = timeout(ANSWER_WITHIN, exchange(stream, &post.request, &mut answer)).await??;
            let mut outcome = outcome.borrow_mut();
            outcome.refused += u64::from(!accepted);
            if post.timed {
                outcome.latencies.push(began.elapsed());
            }
        }
        Ok(())
    };
    let runtime = Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(try_join_all((0..connections).map(|_| connection())))?;
    Ok(outcome.into_inner())
}

/// Posts one request, and returns whether the answer is 200.
async fn exchange(stream: &mut TcpStream, request: &[u8], answer: &mut Vec<u8>) -> Result<bool> {
    stream.write_all(request).await?;
    answer.clear();
    while !is_whole(answer) {
        if stream.read_buf(answer).await? == 0 {
            return Err("the connection was closed".into());
        }
    }
    Ok(answer.starts_with(b"HTTP/1.1 200"))
}

fn is_whole(answer: &[u8]) -> bool {
    let Some(head) = memmem::find(answer, b"\r\n\r\n") else { return false };
    let mut lines = str::from_utf8(&answer[..head]).unwrap_or_default().lines();
    let length = lines.find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    answer.len() >= head + 4 + length.unwrap_or(0)
}
