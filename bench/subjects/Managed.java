// Makes a JVM compile, collect, stop its threads, and find null pointers and overflows by signal.
import java.util.TreeMap;

public class Managed {
  static final class Cell {
    int value = 3;
  }

  static int read(Cell cell) {
    return cell.value;
  }

  static int descend(int depth) {
    return descend(depth + 1) + 1;
  }

  static long work(int seed) {
    TreeMap<Integer, int[]> latest = new TreeMap<>();
    Cell cell = new Cell();
    long sum = 0;
    for (int step = 1; step <= 150_000; ++step) {
      latest.put(step * seed % 2003, new int[16 + step % 32]);
      try {
        sum += read(step % 40_000 == 0 ? null : cell) + latest.firstEntry().getValue().length;
      } catch (NullPointerException expected) {
        sum += 1_000_000;
      }
    }
    try {
      return descend(0);
    } catch (StackOverflowError expected) {
      return sum;
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    long[] sums = new long[3];
    Thread[] threads = new Thread[sums.length];
    for (int i = 0; i < threads.length; ++i) {
      int number = i;
      threads[i] = new Thread(() -> sums[number] = work(7 + number));
      threads[i].start();
    }
    for (int i = 0; i < threads.length; ++i) {
      threads[i].join();
      System.out.println(sums[i]);
    }
  }
}
