"""The blast furnace's health grade, from the last 240 minutes.

samples -> minute means -> gate -> departures from normal -> rule or network -> grade and reasons
"""
