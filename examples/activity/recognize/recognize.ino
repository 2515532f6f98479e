// Names the wearer's activity at 115200 baud, from an analog accelerometer on A0 to A2.
// To teach it, do an activity and send its number. What it learns stays in EEPROM. Send "r" to forget it all.
#include <EEPROM.h>
#include <activity.h>

const unsigned long PERIOD_US = 20000;  // as in the recordings
const uint8_t WINDOWS_A_LESSON = 10;

activity_workspace_t workspace;
activity_stream_t stream;
activity_learner_t learner;

uint8_t taught[ACTIVITY_N_LABELS], windowsToLearn = 0;
unsigned long due = 0;

// Writing EEPROM takes long enough to leave a gap in the samples.
void saveAndRestart() {
  EEPROM.put(0, learner);
  activity_stream_reset(&stream);
  due = micros();
}

void obey(int key) {
  if (key == 'r') {
    windowsToLearn = 0;
    activity_learner_reset(&learner);
    saveAndRestart();
  } else if (key >= '0' && key < '0' + ACTIVITY_N_LABELS) {
    memset(taught, 0, sizeof taught);
    taught[key - '0'] = 1;
    windowsToLearn = WINDOWS_A_LESSON;
  }
}

void learn() {
  activity_learn_stream(&stream, taught, &learner, &workspace);
  if (--windowsToLearn == 0) {
    saveAndRestart();
    Serial.println(F("Learned."));
  }
}

void answer() {
  int32_t label, score;
  char name[ACTIVITY_MAX_LABEL_NAME];
  if (activity_top_k_learned_stream(&stream, 1, &label, &score, &learner, &workspace) == 1) {
    activity_label_name((size_t)label, name, sizeof name);
    Serial.print(label);
    Serial.print(' ');
    Serial.println(name);
  }
}

void setup() {
  Serial.begin(115200);
  EEPROM.get(0, learner);
  if (activity_learner_check(NULL, &learner) != 0) {  // a new chip, or another model's state
    activity_learner_reset(&learner);
  }
  due = micros();
}

void loop() {
  obey(Serial.read());
  if ((long)(micros() - due) < 0) {
    return;
  }
  due += PERIOD_US;

  const int32_t sample[ACTIVITY_N_FEATURES] = {analogRead(A0), analogRead(A1), analogRead(A2)};
  if (activity_push_counts(sample, &stream) == 1) {
    windowsToLearn > 0 ? learn() : answer();
  }
}
